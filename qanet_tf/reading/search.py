"""Search: shortlist passages by BM25, read them, and rank their answers together."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

from qanet_tf.reading.documents import Documents, Passage
from qanet_tf.reading.ranking import WEIGHTS, Contest, Weights, answer_key, chances
from qanet_tf.reading.reader import Answer, Reader
from qanet_tf.reading.sentence import sentence_of_hit
from qanet_tf.reading.shortlist import MAX_TERMS, shortlist


@dataclass(frozen=True, slots=True)
class Hit(Answer):
    """An answer, and where it was found. `start` and `end` count in the text of the document with that index."""

    document: int
    sentence: str
    file: str | None
    line: int | None
    page: int | None


def search(
    reader: Reader, question: str, documents: Documents | Iterable[str], k: int, weights: Weights = WEIGHTS
) -> list[Hit]:
    if not isinstance(question, str):
        raise TypeError("the question must be a str")
    documents = documents if isinstance(documents, Documents) else Documents(documents)
    contest = read_shortlist(reader, question, documents, k)
    if not contest.matches:
        return []
    # A passage's runners-up stay in proportion to its best answer.
    candidates = [
        (chance * (answer.score / top[0].score if answer.score < top[0].score else 1), answer, match.passage)
        for chance, match, top in zip(chances(contest, weights), contest.matches, contest.answers, strict=True)
        for answer in top
    ]
    hits: list[Hit] = []
    for score, answer, passage in sorted(candidates, key=lambda candidate: -candidate[0]):
        hit = _hit(documents, passage, answer, score)
        if not any(_repeats(hit, better) for better in hits):
            hits.append(hit)
            if len(hits) == k:
                break
    return hits


def read_shortlist(reader: Reader, question: str, documents: Documents, k: int) -> Contest:
    matches = shortlist(question, documents)
    answers = reader.top_answers_many([(question, documents.text_of(match.passage)) for match in matches], k)
    answered = [bool(top[0]) for top in answers]
    is_keywords = all(map(documents.index.terms, question.split()[:MAX_TERMS]))  # none of its words is a stop word
    return Contest([*compress(matches, answered)], [*compress(answers, answered)], len(documents.passages), is_keywords)


def _hit(documents: Documents, passage: Passage, answer: Answer, score: float) -> Hit:
    document, start, end = documents[passage.document], passage.start + answer.start, passage.start + answer.end
    sentence = document.text[slice(*sentence_of_hit(document.text, start, end))]
    place = document.file, document.lines.at(start), document.pages.at(start)
    return Hit(answer.text, start, end, score, answer.no_answer, passage.document, sentence, *place)


def _repeats(hit: Hit, other: Hit) -> bool:
    overlaps = hit.document == other.document and hit.start < other.end and other.start < hit.end
    return overlaps or answer_key(hit) == answer_key(other)

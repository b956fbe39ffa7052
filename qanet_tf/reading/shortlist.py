"""Which passages are worth reading: BM25's best, ordered again by a closer look at their words."""

import itertools
from typing import NamedTuple

from qanet_tf.reading.documents import Documents, Passage

RETRIEVED, SHORTLIST = 20, 4  # passages
MARGIN = 15.0  # a passage whose score is further behind the first next to never gives the best answer
MAX_TERMS = 64
_PREFIX = 4  # letters; they join more forms of a word than a stemmer does, such as "Chinese" and "China"


class Match(NamedTuple):
    passage: Passage
    score: float  # BM25, plus the IDF of the question's terms that it holds, plus that of the pairs it holds in order
    relative_score: float  # over the IDF of all the question's terms, which is small in a small collection
    coverage: float  # the share of that IDF that it holds


def shortlist(question: str, documents: Documents) -> list[Match]:
    index = documents.index
    terms = index.terms(question)[:MAX_TERMS]
    idf, pairs = {term: index.idf(term) for term in terms}, dict.fromkeys(itertools.pairwise(terms))
    scores = index.search(idf.keys(), RETRIEVED)
    # Among few passages, one that shares no word with the question may still hold the answer.
    scores = scores | {number: 0.0 for number in range(min(SHORTLIST, len(documents.passages))) if number not in scores}
    total, matches = sum(idf.values()) or 1.0, []
    for number, bm25 in scores.items():
        passage = documents.passages[number]
        held = index.terms(documents.indexed_text(passage)) if bm25 else []
        prefixes, held_pairs = {term[:_PREFIX] for term in held}, set(itertools.pairwise(held))
        covered = sum(weight for term, weight in idf.items() if term[:_PREFIX] in prefixes)
        score = bm25 + covered + sum(min(idf[a], idf[b]) for a, b in pairs if (a, b) in held_pairs)
        matches.append(Match(passage, score, score / total, covered / total))
    matches.sort(key=lambda match: -match.score)
    return [match for match in matches[:SHORTLIST] if match.score >= matches[0].score - MARGIN]

"""usage: python benchmarks/quality.py --dev_file=F [--model=RUN] [--data=DIR [--peer]]

Measure what F1 on paragraphs leaves out: the calibration of a reader's best answers and of its runners-up, what it does
with text of another article, and its F1 when each paragraph is hidden among others. With --data, also its F1 on
other kinds of text, and what it loses when questions and texts are restyled. Prints one JSON object of percentages."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from accuracy import f1_by_set, f1_lost_by_style
from peer import PEER, answerer
from peer import Flags as PeerFlags

from qanet_tf.config.command import run_command
from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import REQUIRED, Settings, setting
from qanet_tf.config.settings import ReaderSettings
from qanet_tf.data.files import read_examples
from qanet_tf.formats.examples import Example
from qanet_tf.reading.reader import Answer, Reader
from qanet_tf.scoring.metrics import exact_and_f1

BINS = 10
TOP_K = 5


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    dev_file: Path = setting(REQUIRED, "Questions with answers, under the titles of their articles.")
    questions: int = setting(1000, "How many answerable ones are also asked of other text.", low=1)
    paragraphs: int = setting(20, "How many paragraphs of other articles hide each one's own.", low=1)
    data: Path | None = setting(None, "A folder with everyday/*.json.gz and more/cpgqa.json.gz.")
    set_questions: int = setting(400, "How many random questions of each of those sets are asked.", low=1)
    peer: bool = setting(False, "Also ask them of DistilBERT in int8. It needs the extra `peer`.")
    reader: ReaderSettings


def calibration_error(scores: np.ndarray, right: np.ndarray) -> float:
    """The gap between the mean score and the share of right answers, averaged over equally wide bins by their size."""
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, scores - right)).sum() / max(len(scores), 1))


def marks(examples: list[Example], answers: list[Answer]) -> np.ndarray:
    """[3, questions]: exact match, F1 and the reader's score."""
    rows = zip(examples, answers, strict=True)
    marked = [(*exact_and_f1(answer.text, example.answers or ()), answer.score) for example, answer in rows]
    return np.reshape(marked, (-1, 3)).T


def off_squad(data: Path, flags: Flags) -> dict[str, dict[str, float]]:
    """These are measured always answering, as DistilBERT does."""
    answer = answerer(Reader.load(flags.reader.model, abstain=False))
    tables = {
        "f1_by_set": f1_by_set(answer, data, flags.set_questions),
        "f1_lost_when": f1_lost_by_style(answer, flags.dev_file, flags.questions),
    }
    if flags.peer:
        from distilbert import DistilBert, graphs

        PeerFlags.out_dir.mkdir(parents=True, exist_ok=True)
        tables[PEER] = f1_by_set(DistilBert(graphs(PeerFlags.out_dir)[-1]), data, flags.set_questions)
    return {title: {name: round(f1, 2) for name, f1 in table.items()} for title, table in tables.items()}


def main(flags: Flags) -> None:
    examples, random = read_examples(flags.dev_file, "answers"), np.random.default_rng(0)
    articles = {example.context: example.article for example in examples}
    if len(set(articles.values())) < 2:
        raise UserError(f"{flags.dev_file} needs the titles of two articles or more.")
    reader = Reader.of(flags.reader)
    ranked = reader.top_answers_many(examples, TOP_K)
    answers = [best for best, *_ in ranked]
    (exact, f1, scores), answered = marks(examples, answers), [bool(answer) for answer in answers]
    runners_up = [
        (example, each) for example, (best, *rest) in zip(examples, ranked, strict=True) if best for each in rest
    ]
    later_exact, _, later_scores = marks([example for example, _ in runners_up], [each for _, each in runners_up])

    chosen = random.permutation(np.flatnonzero([bool(example.answers) for example in examples]))[: flags.questions]
    some, foreign, hidden = [examples[index] for index in chosen], [], []
    for example in some:
        others = [context for context, article in articles.items() if article != example.article]
        texts = [others[index] for index in random.permutation(len(others))[: flags.paragraphs]]
        foreign.append((example.question, texts[0]))
        texts.insert(int(random.integers(len(texts) + 1)), example.context)
        hidden.append((example.question, "\n\n".join(texts)))
    hidden_exact, hidden_f1, hidden_scores = marks(some, reader.answer_many(hidden))
    foreign_answers = reader.answer_many(foreign)
    results = {
        "exact": exact.mean(),
        "f1": f1.mean(),
        "mean_score": scores[answered].mean(),
        "calibration_error": calibration_error(scores[answered], exact[answered]),
        "exact_runners_up": later_exact.mean(),
        "mean_score_runners_up": later_scores.mean(),
        "calibration_error_runners_up": calibration_error(later_scores, later_exact),
        "refused": 1 - np.mean(answered),
        "refused_on_another_article": np.mean([not answer for answer in foreign_answers]),
        "mean_score_on_another_article": np.mean([answer.score for answer in foreign_answers]),
        "f1_alone": f1[chosen].mean(),
        "f1_hidden": hidden_f1.mean(),
        "calibration_error_hidden": calibration_error(hidden_scores, hidden_exact),
    }
    percentages = {name: round(100 * float(value), 2) for name, value in results.items()}
    print(json.dumps(percentages | (off_squad(flags.data, flags) if flags.data else {}), indent=2))


if __name__ == "__main__":
    run_command(Flags, main)

"""Fitting how a run decodes: its length penalties, and its threshold for abstaining."""

import dataclasses
import itertools

import numpy as np

from qanet_tf.config.settings import Decoding
from qanet_tf.data.corpus import Corpus
from qanet_tf.reading.runs import ProbabilityRun, Run, best_texts, predictions
from qanet_tf.reading.spans import Reading, length_weights, span_table
from qanet_tf.scoring.metrics import exact_and_f1, score
from qanet_tf.scoring.threshold import best_threshold

LENGTH_PENALTIES = np.arange(0, 31) / 100
ONE_WORD_PENALTIES = np.arange(0, 16) / 10
# Near ties share their credit, which keeps a thousand questions from fitting the penalties to chance.
_SHARPNESS = 4


def fit_penalties(run: ProbabilityRun, held_out: Corpus) -> Decoding:
    """The run's decoding with the penalties that give the best F1 on the answerable questions of `held_out`."""
    corpus = held_out.select(np.flatnonzero([bool(example.answers) for example in held_out.examples]))
    if not len(corpus):
        return run.decoding
    # Whatever the penalties, the winner is the best span of its own length.
    plain = np.ones(run.decoding.max_answer_tokens)
    chances, f1s = np.zeros((2, len(corpus), len(plain)))
    for index, (example, probabilities) in enumerate(zip(corpus.examples, run.probabilities(corpus), strict=True)):
        table = span_table(probabilities, plain)
        chances[index] = table.max(axis=0) / table.max()
        for more, first in enumerate(table.argmax(axis=0)[: len(table)].tolist()):
            text = example.context[slice(*corpus.characters(index, first, first + more))]
            f1s[index, more] = exact_and_f1(text, example.answers or ())[1]

    def expected_f1(decoding: Decoding) -> float:
        shares = (chances * length_weights(decoding)) ** _SHARPNESS
        return float(np.mean((shares * f1s).sum(axis=1) / shares.sum(axis=1)))

    grid = itertools.product(LENGTH_PENALTIES.tolist(), ONE_WORD_PENALTIES.tolist())
    return max(
        (dataclasses.replace(run.decoding, length_penalty=a, one_word_penalty=b) for a, b in grid), key=expected_f1
    )


def score_on_dev(run: Run, dev: Corpus) -> tuple[Decoding, dict[str, float]]:
    return score_readings(run.read(dev), run.decoding, dev)


def score_readings(readings: list[Reading], decoding: Decoding, dev: Corpus) -> tuple[Decoding, dict[str, float]]:
    """The decoding, with the best threshold where `dev` has both kinds of question, and the scores under it."""
    if len({bool(example.answers) for example in dev.examples}) == 2:
        threshold = best_threshold(dev.examples, best_texts(dev, readings), [r.no_answer for r in readings])
        decoding = dataclasses.replace(decoding, threshold=threshold)
    return decoding, score(dev.examples, predictions(dev, readings, decoding))


def dev_summary(scores: dict[str, float]) -> dict[str, float | None]:
    """The entries of summary.json for these scores, which are empty where there is no dev file."""
    return {"dev_f1": scores.get("f1"), "dev_exact": scores.get("exact"), "dev_questions": scores.get("total", 0)}

"""Calibrated scores: the chance that an answer is exactly right, by logistic regression on the model's own two."""

import math
from collections.abc import Sequence

import numpy as np

from qanet_tf.data.corpus import Corpus
from qanet_tf.reading.runs import best_texts
from qanet_tf.reading.spans import Reading
from qanet_tf.scoring.metrics import exact_and_f1

FEWEST_QUESTIONS = 500
# The weight of the unanswerable questions, however many a file has: between SQuAD 1.1's none and SQuAD 2.0's half.
UNANSWERABLE_SHARE = 0.25


def calibrated(reading: Reading, weights: Sequence[float] | None) -> list[float]:
    """The score of each span. The regression knows only best spans, and would flatter the others."""
    scores = [span.score for span in reading.spans]
    if weights is None or not scores:
        return scores
    odds = sum(weight * term for weight, term in zip(weights, _terms(scores[0], reading.no_answer), strict=True))
    best = 1 / (1 + math.exp(-max(odds, -700)))
    # The plain ratio would be too low, since a question often has several right spans.
    return [best * math.sqrt(score / scores[0]) if score < scores[0] else best for score in scores]


def fit_confidence(dev: Corpus, readings: Sequence[Reading]) -> list[float] | None:
    """The weights for `calibrated`, or None where the questions are too few to tell."""
    rows = [row for row in zip(dev.examples, readings, best_texts(dev, readings), strict=True) if row[1].spans]
    if len(rows) < FEWEST_QUESTIONS:
        return None
    terms = np.array([_terms(reading.spans[0].score, reading.no_answer) for _, reading, _ in rows])
    right = np.array([exact_and_f1(text, example.answers or ())[0] for example, _, text in rows])
    answerable = np.array([bool(example.answers) for example, *_ in rows])
    counts = np.where(answerable, answerable.mean(), 1 - answerable.mean())
    importance = np.where(answerable, 1 - UNANSWERABLE_SHARE, UNANSWERABLE_SHARE) / counts
    weights = np.zeros(3)
    for _ in range(25):  # Newton's method, with a small pull towards 0
        chances = (1 + np.tanh(terms @ weights / 2)) / 2
        curvature = (terms.T * importance * chances * (1 - chances)) @ terms + np.eye(3)
        weights += np.linalg.solve(curvature, terms.T @ (importance * (right - chances)) - weights)
    return weights.tolist() if weights[1] > 0 else None  # or else it would reverse the order of a question's answers


def _terms(score: float, no_answer: float) -> tuple[float, float, float]:
    return 1.0, _logit(score), _logit(no_answer)


def _logit(chance: float) -> float:
    return math.log(max(chance, 1e-30) / max(1 - chance, 1e-6))

"""Calibrated scores: the chance that an answer is exactly right, by logistic regression on the model's own."""

import math
from collections.abc import Sequence

from qanet_tf.reading.spans import Reading


def calibrated(reading: Reading, weights: Sequence[float] | None) -> list[float]:
    """The score of each span. The regression knows only best spans, and would flatter the others."""
    scores = [span.score for span in reading.spans]
    if weights is None or not scores:
        return scores
    best = (1 - reading.unrelated) * logistic(weights, confidence_terms(reading))
    # The plain ratio would be too low: the model is surer of its first choice than it should be.
    return [best * math.sqrt(score / scores[0]) if score < scores[0] else best for score in scores]


def confidence_terms(reading: Reading) -> tuple[float, ...]:
    """The inputs of the regression. With a logarithm beside each logit, it is a beta calibration."""
    best, no_answer = reading.spans[0], reading.no_answer
    logs = (math.log(max(each, 1e-6)) for each in (best.score, 1 - no_answer, best.last - best.first + 1))
    return 1.0, logit(best.score), logit(no_answer), *logs


def logistic(weights: Sequence[float], terms: Sequence[float]) -> float:
    """A run may have weights for only the first terms."""
    odds = sum(weight * term for weight, term in zip(weights, terms, strict=False))
    return 1 / (1 + math.exp(-max(odds, -700)))


def logit(chance: float) -> float:
    return math.log(max(chance, 1e-30) / max(1 - chance, 1e-6))

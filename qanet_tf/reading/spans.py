"""From the probabilities of starts and ends to the best answer spans."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qanet_tf.config.settings import Decoding


class Span(NamedTuple):
    first: int
    last: int  # a token of the answer, not the one after it
    score: float


@dataclass(frozen=True, slots=True)
class Reading:
    """The best spans of one context, best first, and the probability that none of it answers the question."""

    spans: list[Span]
    no_answer: float

    def abstains(self, decoding: Decoding) -> bool:
        return not self.spans or (decoding.abstain and self.no_answer > decoding.threshold)


@functools.lru_cache(maxsize=16)
def length_weights(decoding: Decoding) -> np.ndarray:
    """exp(−penalty) for spans of 1 to max_answer_tokens tokens."""
    penalties = decoding.length_penalty * np.arange(decoding.max_answer_tokens, dtype=float)
    penalties[0] += decoding.one_word_penalty
    return np.exp(-np.maximum(penalties, -300))


def span_table(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[N, L]: p(start = i) · p(end = i + l) · weights[l], given [2, 1 + N]. Spans that leave the context get 0."""
    starts, ends = probabilities[:, 1:]
    ends = np.concatenate([ends, np.zeros(len(weights) - 1)])
    table = np.ndarray((len(starts), len(weights)), ends.dtype, ends, strides=ends.strides * 2) * weights
    table *= starts[:, None]
    return table


def search(probabilities: np.ndarray, weights: np.ndarray, k: int = 1) -> Reading:
    """The k best of all spans. A score is a span's share of the weight of all spans and the null position together.

    The no-answer probability sets the null position against the best span, so it is high only where no window has a
    good one. A model with no null position gives 1 − score.
    """
    if probabilities.shape[1] == 1:
        return Reading([], 1.0)
    table = span_table(probabilities, weights).ravel()
    if k == 1:
        best = [int(table.argmax())]
    else:
        some = np.argpartition(-table, min(k, len(table) - 1))[:k]
        best = some[np.lexsort((some, -table[some]))].tolist()
    null = float(probabilities[0, 0] * probabilities[1, 0])
    total, spans = float(table.sum()) + null, []
    for place in best:
        if weight := float(table[place]):
            first, more = divmod(place, len(weights))
            spans.append(Span(first, first + more, weight / total))
    return Reading(spans, null / (null + float(table[best[0]])) if null else 1 - spans[0].score)

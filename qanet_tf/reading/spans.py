"""From the probabilities of starts and ends to the best answer spans."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qanet_tf.config.settings import Decoding

_MOST_DROPPED = 100  # spans, after which a text of little but punctuation is given up


class Span(NamedTuple):
    first: int
    last: int  # a token of the answer, not the one after it
    score: float
    trim: tuple[int, int] = (0, 0)  # the characters of its first and its last token that the answer leaves out

    def overlaps(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last


@dataclass(frozen=True, slots=True)
class Reading:
    """The best spans of one context, best first and not overlapping, and the probability that it holds no answer."""

    spans: list[Span]
    no_answer: float
    unrelated: float = 0.0  # the chance that the context is about something else, for a run that can tell

    def abstains(self, decoding: Decoding) -> bool:
        if not self.spans:
            return True
        return self.no_answer > decoding.threshold if decoding.abstain else self.unrelated > decoding.lenient_threshold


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


def search(
    probabilities: np.ndarray, weights: np.ndarray, k: int = 1, clean: Callable[[Span], Span | None] = lambda span: span
) -> Reading:
    """The best span, then the best that does not overlap it, and so on up to k. `clean` may move a span, or drop it.

    A score is a span's share of the weight of all spans and the null position together. The no-answer probability sets
    the null position against the best span, so it is high only where no window has a good one. A model with no null
    position gives 1 − score.
    """
    if probabilities.shape[1] == 1:
        return Reading([], 1.0)
    table = span_table(probabilities, weights)
    null = float(probabilities[0, 0] * probabilities[1, 0])
    total = float(table.sum()) + null
    best: list[Span] = []
    for span in map(clean, itertools.islice(_disjoint_spans(table), k + _MOST_DROPPED)):
        if span and not any(map(span.overlaps, best)):
            best.append(span)
        if len(best) == k:
            break
    if not best:
        return Reading([], 1.0)
    spans = [Span(first, last, weight / total, trim) for first, last, weight, trim in best]
    return Reading(spans, null / (null + best[0].score) if null else 1 - spans[0].score)


def _disjoint_spans(table: np.ndarray) -> Iterator[Span]:
    """Greedy non-maximum suppression, with each span's weight as its score. It overwrites the span table."""
    longest = table.shape[1]
    first, more = divmod(int(table.argmax()), longest)
    yield Span(first, first + more, float(table[first, more]))
    best_from = table.max(axis=1)  # for each start; it saves a pass over the whole table for each further span
    while True:
        table[first : first + more + 1] = 0
        low = max(first - longest + 1, 0)
        table[low:first][np.arange(low, first)[:, None] + np.arange(longest) >= first] = 0
        best_from[low : first + more + 1] = table[low : first + more + 1].max(axis=1)
        first = int(best_from.argmax())
        more = int(table[first].argmax())
        if not best_from[first]:
            return
        yield Span(first, first + more, float(best_from[first]))

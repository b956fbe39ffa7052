"""What every run can do, whether it is one model or an ensemble."""

import copy
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from qanet_tf.config.settings import Decoding
from qanet_tf.data.corpus import Corpus
from qanet_tf.reading.boundaries import clean_range
from qanet_tf.reading.spans import Reading, Span, length_weights, search

Progress = Callable[[float], Any]  # takes the share of the work that has just been done
_PART_TOKENS = 4_000_000  # context tokens whose probabilities are held at one time


def no_progress(share: float) -> None:
    pass


def scaled(progress: Progress, share: float) -> Progress:
    """The progress of a task that is this share of the whole."""
    return lambda done: progress(done * share)


class Run(ABC):
    def __init__(self, decoding: Decoding) -> None:
        self.decoding = decoding

    def with_decoding(self, decoding: Decoding) -> Self:
        """A run that shares this one's model."""
        run = copy.copy(self)
        run.decoding = decoding
        return run

    @abstractmethod
    def read(
        self, corpus: Corpus, k: int = 1, batch_size: int | None = None, progress: Progress = no_progress
    ) -> list[Reading]:
        """The k best spans of each example."""

    @abstractmethod
    def attention(self, corpus: Corpus) -> np.ndarray:
        """The context-query attention [C, Q] of the corpus's one example."""


class ProbabilityRun(Run):
    """A run that gives each token a probability of starting the answer and one of ending it."""

    @abstractmethod
    def probabilities(
        self, corpus: Corpus, batch_size: int | None = None, progress: Progress = no_progress
    ) -> list[np.ndarray]:
        """For each example, float64 [2, 1 + N] over the null position and the N tokens of its whole context."""

    def read(
        self, corpus: Corpus, k: int = 1, batch_size: int | None = None, progress: Progress = no_progress
    ) -> list[Reading]:
        parts = corpus.context_lengths.cumsum() // _PART_TOKENS
        if not parts.any():
            return self._read_part(corpus, k, batch_size, progress)
        readings = []
        for part in np.split(np.arange(len(corpus)), np.flatnonzero(np.diff(parts)) + 1):
            readings += self._read_part(corpus.select(part), k, batch_size, scaled(progress, len(part) / len(corpus)))
        return readings

    def _read_part(self, corpus: Corpus, k: int, batch_size: int | None, progress: Progress) -> list[Reading]:
        weights, probabilities = length_weights(self.decoding), self.probabilities(corpus, batch_size, progress)
        if not self.decoding.clean_answers:
            return [search(each, weights, k) for each in probabilities]
        return [
            search(each, weights, k, functools.partial(_cleaned, corpus, index))
            for index, each in enumerate(probabilities)
        ]


def _cleaned(corpus: Corpus, index: int, span: Span) -> Span | None:
    characters = corpus.characters(index, span.first, span.last)
    clean = clean_range(corpus.examples[index].context, *characters)
    if clean is None or clean == characters:
        return clean and span
    (start, end), offsets = clean, corpus.offsets[slice(*corpus.contexts[index])]
    first, last = int(offsets[:, 1].searchsorted(start, "right")), int(offsets[:, 0].searchsorted(end)) - 1
    return Span(first, last, span.score, (max(start - int(offsets[first, 0]), 0), max(int(offsets[last, 1]) - end, 0)))


def span_characters(corpus: Corpus, index: int, span: Span) -> tuple[int, int]:
    """Where in the context of example `index` the span starts and ends."""
    start, end = corpus.characters(index, span.first, span.last)
    return start + span.trim[0], end - span.trim[1]


def best_texts(corpus: Corpus, readings: Sequence[Reading]) -> list[str]:
    """Each example's best span as a slice of its context, whether or not the run would abstain."""
    return [
        example.context[slice(*span_characters(corpus, index, reading.spans[0]))] if reading.spans else ""
        for index, (example, reading) in enumerate(zip(corpus.examples, readings, strict=True))
    ]


def predictions(corpus: Corpus, readings: list[Reading], decoding: Decoding) -> dict[str, str]:
    rows = zip(corpus.examples, readings, best_texts(corpus, readings), strict=True)
    return {example.id: "" if reading.abstains(decoding) else text for example, reading, text in rows}

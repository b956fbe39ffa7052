"""What every run can do, whether it is one model or an ensemble."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from qanet_tf.config.settings import Decoding
from qanet_tf.data.corpus import Corpus
from qanet_tf.reading.spans import Reading, length_weights, search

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
        weights, readings = length_weights(self.decoding), []
        parts = corpus.context_lengths.cumsum() // _PART_TOKENS
        if not parts.any():
            return [search(each, weights, k) for each in self.probabilities(corpus, batch_size, progress)]
        for part in np.split(np.arange(len(corpus)), np.flatnonzero(np.diff(parts)) + 1):
            done = scaled(progress, len(part) / max(len(corpus), 1))
            readings += [search(each, weights, k) for each in self.probabilities(corpus.select(part), batch_size, done)]
        return readings


def best_texts(corpus: Corpus, readings: Sequence[Reading]) -> list[str]:
    """Each example's best span as a slice of its context, whether or not the run would abstain."""
    return [
        example.context[slice(*corpus.characters(index, *reading.spans[0][:2]))] if reading.spans else ""
        for index, (example, reading) in enumerate(zip(corpus.examples, readings, strict=True))
    ]


def predictions(corpus: Corpus, readings: list[Reading], decoding: Decoding) -> dict[str, str]:
    rows = zip(corpus.examples, readings, best_texts(corpus, readings), strict=True)
    return {example.id: "" if reading.abstains(decoding) else text for example, reading, text in rows}

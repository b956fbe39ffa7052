"""The report's numbers: intervals, and the error analysis of Gupta & Singh's section 6. Lengths count words."""

import bisect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from qanet_tf.formats.examples import Example

RESAMPLES = 1000
QUESTION_WORDS = ("what", "when", "how", "where", "why", "which", "who", "other")
ANSWER_LENGTHS = ("no answer", "1–5", "6–10", "11–20", "over 20")
CONTEXT_LENGTHS = ("0–50", "51–100", "101–150", "151–200", "201–250", "251–300", "over 300")
LONGEST_BIN = 16


class Bucket(NamedTuple):
    label: str
    questions: int
    f1: list[float]  # of each file, in percent


def intervals(scores: np.ndarray) -> np.ndarray:
    """[questions, ...] → [..., 3]: the mean, and the ends of its 95% percentile bootstrap interval."""
    rng, count = np.random.default_rng(0), len(scores)
    columns = np.ascontiguousarray(scores.reshape(count, -1).T)
    means = [columns @ np.bincount(rng.integers(count, size=count), minlength=count) / count for _ in range(RESAMPLES)]
    low, high = np.percentile(means, [2.5, 97.5], axis=0)
    return np.stack([columns.mean(axis=1), low, high], axis=-1).reshape(*scores.shape[1:], 3)


def confusion(examples: Sequence[Example], predictions: Mapping[str, str]) -> Counter[tuple[bool, bool]]:
    """How many questions there are of each (is answered, has an answer). Those with no prediction are in none."""
    return Counter((bool(predictions[e.id]), bool(e.answers)) for e in examples if e.id in predictions)


def question_word(example: Example) -> str:
    first = re.search(r"\w+", example.question.lower())
    return first[0] if first and first[0] in QUESTION_WORDS else "other"


def first_answer(example: Example) -> str:
    return example.answers[0] if example.answers else ""


def answer_length(example: Example) -> str:
    return ANSWER_LENGTHS[bisect.bisect_left((0, 5, 10, 20), len(first_answer(example).split()))]


def context_length(example: Example) -> str:
    return CONTEXT_LENGTHS[bisect.bisect_left((50, 100, 150, 200, 250, 300), len(example.context.split(maxsplit=300)))]


def breakdowns(examples: Sequence[Example], f1: np.ndarray) -> dict[str, list[Bucket]]:
    """The mean of `f1` [questions, files] in each bucket that holds a question, for the three ways to group them."""

    def buckets(labels: Sequence[str], label_of: Callable[[Example], str]) -> list[Bucket]:
        found = np.array([label_of(example) for example in examples])
        parts = {label: f1[found == label] for label in labels}
        return [Bucket(label, len(part), part.mean(axis=0).tolist()) for label, part in parts.items() if len(part)]

    return {
        "First word": buckets(QUESTION_WORDS, question_word),
        "Answer length": buckets(ANSWER_LENGTHS, answer_length),
        "Context length": buckets(CONTEXT_LENGTHS, context_length),
    }


def length_histogram(texts: Iterable[str]) -> list[float]:
    """The percentage of the non-empty texts that have 1, 2, … words. The last bin takes all the longer ones."""
    counts = Counter(min(len(text.split()), LONGEST_BIN) for text in texts if text.strip())
    return [100 * counts[length] / max(counts.total(), 1) for length in range(1, LONGEST_BIN + 1)]

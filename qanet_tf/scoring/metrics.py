"""Exact match, F1 and AvNA, equal to what the official SQuAD scripts give."""

import functools
import re
import string
from collections.abc import Mapping, Sequence

import numpy as np

from qanet_tf.formats.examples import Example

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_ARTICLES = re.compile(r"\b(?:an?|the)\b")


# Training scores the same gold answers, and mostly the same predictions, again and again.
@functools.lru_cache(maxsize=1 << 16)
def normalized_words(text: str) -> tuple[str, ...]:
    """The form in which answers are compared: lower case, no ASCII punctuation and no articles."""
    return tuple(_ARTICLES.sub(" ", _PUNCTUATION.sub("", text.lower())).split())


def _f1(predicted: tuple[str, ...], gold: tuple[str, ...]) -> float:
    shared = sum(min(predicted.count(word), gold.count(word)) for word in set(predicted).intersection(gold))
    return 2 * shared / (len(predicted) + len(gold)) if shared else 0.0


def exact_and_f1(prediction: str, answers: Sequence[str], *, v1: bool = False) -> tuple[float, float]:
    """Exact match and F1 in [0, 1], each against the gold answer that suits it best. No `answers` means unanswerable.

    The scripts disagree on a gold answer that normalises to nothing, such as ".". The 2.0 script drops it, or else
    abstaining would match it. The 1.1 script (`v1`) keeps it: it can be matched exactly, but has no words to earn F1.
    """
    predicted = normalized_words(prediction)
    golds = {words for words in map(normalized_words, answers) if words or v1} or {()}
    if predicted in golds:
        return 1.0, 0.0 if v1 and not predicted else 1.0
    return 0.0, max(_f1(predicted, gold) for gold in golds)


def question_scores(examples: Sequence[Example], predictions: Mapping[str, str]) -> np.ndarray:
    """[questions, 3]: exact match, F1 and AvNA, each in [0, 1]. A question with no prediction scores 0 on all three."""
    v1 = all(example.answers for example in examples)
    rows = [
        (0.0, 0.0, 0.0)
        if (text := predictions.get(example.id)) is None
        else (*exact_and_f1(text, example.answers or (), v1=v1), bool(text) == bool(example.answers))
        for example in examples
    ]
    return np.array(rows, dtype=np.float64).reshape(-1, 3)


def score(examples: Sequence[Example], predictions: Mapping[str, str]) -> dict[str, float]:
    """The keys of the official 2.0 script and AvNA (the share of right decisions to answer or not), in percent.

    Data without an unanswerable question is scored by the 1.1 script's rules, and has no `NoAns_` keys.
    """
    scores = 100 * question_scores(examples, predictions)
    answerable = np.array([bool(example.answers) for example in examples], dtype=bool)
    result: dict[str, float] = {}
    for prefix, part in (("", scores), ("HasAns_", scores[answerable]), ("NoAns_", scores[~answerable])):
        if len(part) or not prefix:
            exact, f1, _ = _means(part)
            result |= {f"{prefix}exact": exact, f"{prefix}f1": f1, f"{prefix}total": len(part)}
    return result | {"AvNA": _means(scores)[2]}


def _means(scores: np.ndarray) -> list[float]:
    return [float(column.sum()) / max(len(column), 1) for column in scores.T]

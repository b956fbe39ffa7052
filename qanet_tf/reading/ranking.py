"""How the best answers of several passages compare, and the chance that each is exactly right.

A softmax over the passages orders them. A logistic regression then gives the winner its chance, and the others get
theirs in proportion. benchmarks/search.py fits both to the bundled reader.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qanet_tf.reading.confidence import logistic, logit
from qanet_tf.reading.reader import Answer
from qanet_tf.reading.shortlist import Match


class Weights(NamedTuple):
    ranking: Sequence[float]  # for each of `ranking_features`
    calibration: Sequence[float]  # for each of `calibration_features`


WEIGHTS = Weights(
    ranking=(0.179, 1.012, 0.424, -0.228, 1.24),
    calibration=(-0.656, 2.948, 0.813, 0.027, 0.564, 0.368, 1.424, -0.118),
)


class Contest(NamedTuple):
    """A question's shortlisted passages that the reader did not refuse, and the top answers of each."""

    matches: list[Match]
    answers: list[list[Answer]]
    passages: int  # in the whole collection
    is_keywords: bool


def chances(contest: Contest, weights: Weights) -> list[float]:
    """For the best answer of each passage."""
    probs = passage_probs(contest, weights.ranking)
    return (probs / probs.max() * logistic(weights.calibration, calibration_features(contest, probs))).tolist()


def ranking_features(contest: Contest) -> np.ndarray:
    """[passages, features]. The last makes up for the lower scores of long answers, whose ends are less sure."""
    return np.array(
        [
            (match.score, match.relative_score, *_reader_log_odds(best), math.log1p(len(best.text.split())))
            for match, (best, *_) in zip(contest.matches, contest.answers, strict=True)
        ]
    )


def passage_probs(contest: Contest, weights: Sequence[float]) -> np.ndarray:
    """An answer that several passages give counts once, so a near copy of a file lowers no score."""
    logits = ranking_features(contest) @ weights
    odds = np.exp(logits - logits.max())
    distinct = {answer_key(contest.answers[index][0]): odds[index] for index in odds.argsort()}
    return odds / sum(distinct.values())


def calibration_features(contest: Contest, probs: np.ndarray) -> tuple[float, ...]:
    """Of the winner. Where there are few passages, whoever chose them has done part of the search."""
    winner = int(probs.argmax())
    match, best = contest.matches[winner], contest.answers[winner][0]
    lexical = match.coverage, match.relative_score
    return 1.0, math.log(probs[winner]), *_reader_log_odds(best), *lexical, 1 / contest.passages, contest.is_keywords


def answer_key(answer: Answer) -> str:
    """Equal for answers that differ only in case, spacing, an article or a full stop. "C" is not "C++"."""
    first, *rest = answer.text.casefold().split()
    return " ".join(rest if rest and first in ("a", "an", "the") else [first, *rest]).rstrip(".")


def _reader_log_odds(answer: Answer) -> list[float]:
    return [logit(max(chance, 1e-6)) for chance in (answer.score, answer.no_answer)]

"""Fitting all that a run stores about its own answers: both thresholds for abstaining, and the calibration."""

import dataclasses
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from qanet_tf.config.settings import Decoding
from qanet_tf.data.corpus import Corpus
from qanet_tf.formats.examples import Example
from qanet_tf.reading.calibration import score_readings
from qanet_tf.reading.confidence import confidence_terms
from qanet_tf.reading.loading import load_run
from qanet_tf.reading.relevance import unrelated_terms, with_unrelated
from qanet_tf.reading.runs import best_texts
from qanet_tf.reading.spans import Reading
from qanet_tf.runs.folder import RunFolder
from qanet_tf.scoring.metrics import exact_and_f1
from qanet_tf.text.tokens import Tokenizer

log = logging.getLogger(__name__)

FEWEST_QUESTIONS = 500  # for either regression
MOST_UNRELATED = 2000  # questions of each set that are also asked of another article
# The share of each kind of question that the chances assume, however many of it a file has.
UNRELATED_SHARE, UNANSWERABLE_SHARE = 0.1, 0.1
# The lenient threshold refuses this share of the unrelated texts, unless that costs more F1 than these points.
REFUSED_SHARE, MOST_LOST_ON_DEV, MOST_LOST_ON_MIXED = 0.93, 0.4, 0.8


@dataclass(frozen=True)
class _Read:
    """Labelled questions, and what the run makes of them."""

    corpus: Corpus
    readings: list[Reading]
    terms: list[tuple[float, ...]]  # of the regression that tells an unrelated text

    def judged(self, decoding: Decoding) -> list[Reading]:
        weights, rows = decoding.unrelated_weights, zip(self.readings, self.terms, strict=True)
        return [with_unrelated(*row, weights) for row in rows] if weights else self.readings


def calibrate(
    folder: RunFolder, dev: Sequence[Example], mixed: Sequence[Example] = ()
) -> tuple[RunFolder, dict[str, float]]:
    """The run with its thresholds and calibration fitted, ready to `write`, and its scores on `dev`.

    `dev` gives the strict threshold, if it has unanswerable questions. `mixed`, or else `dev`, gives the calibration.
    Both give the lenient threshold. Where the questions are too few to fit one of these, the run keeps its own.
    """
    decoding, table, tokenizer = folder.decoding, folder.parts[0], Tokenizer(folder.language)
    run = load_run(folder).with_decoding(dataclasses.replace(decoding, unrelated_weights=()))

    def read(examples: Sequence[Example]) -> _Read:
        corpus = Corpus.of(examples, tokenizer)
        readings = run.read(corpus)
        return _Read(corpus, readings, unrelated_terms(corpus, readings, table))

    sets = [read(dev), read(mixed)] if mixed else [read(dev)]
    unrelated = [*asked_of_other_articles(dev), *asked_of_other_articles(mixed)]
    if len(unrelated) >= FEWEST_QUESTIONS:
        decoding = _fit_lenient(decoding, sets, read(unrelated))
    decoding, scores = score_readings(sets[0].judged(decoding), decoding, sets[0].corpus)
    confidence = fit_confidence(sets[-1].corpus, sets[-1].judged(decoding)) or folder.confidence
    return dataclasses.replace(folder, decoding=decoding, confidence=confidence), scores


def asked_of_other_articles(examples: Sequence[Example], most: int = MOST_UNRELATED) -> list[Example]:
    """Some answerable questions, each with a paragraph of another article. One with no title is an article itself."""
    draw, articles = random.Random(0), dict[str, list[str]]()
    for example in examples:
        articles.setdefault(example.article or example.context, []).append(example.context)
    titles, answerable = list(articles), [example for example in examples if example.answers]
    moved = []
    for example in draw.sample(answerable, min(len(answerable), most)) if len(titles) > 1 else ():
        other = next(title for title in draw.sample(titles, 2) if title != (example.article or example.context))
        moved.append(Example(example.id, example.question, draw.choice(articles[other]), ()))
    return moved


def _fit_lenient(decoding: Decoding, sets: Sequence[_Read], unrelated: _Read) -> Decoding:
    related = [_answerable(each) for each in sets]
    positives = np.array([terms for terms in unrelated.terms if terms])
    terms = np.concatenate([*(terms for terms, _ in related), positives.reshape(-1, related[0][0].shape[1])])
    labels = np.arange(len(terms)) >= len(terms) - len(positives)
    weights = logistic_regression(terms, labels, _importance(labels, UNRELATED_SHARE))
    misses, chances = expit(terms[labels] @ weights), [(expit(terms @ weights), f1s) for terms, f1s in related]
    budgets = zip(chances, (MOST_LOST_ON_DEV, MOST_LOST_ON_MIXED), strict=False)
    threshold = max(
        float(np.quantile(misses, 1 - REFUSED_SHARE)) if len(misses) else 1.0,
        *(lowest_threshold(*each, most_lost) for each, most_lost in budgets),
    )
    lost = " and ".join(f"{100 * f1s[each > threshold].sum() / max(len(f1s), 1):.2f}" for each, f1s in chances)
    refused = 100 * np.count_nonzero(misses > threshold) / max(len(misses), 1)
    log.info("The lenient threshold refuses %.1f%% of unrelated texts, and costs %s F1.", refused, lost)
    return dataclasses.replace(decoding, unrelated_weights=tuple(weights.tolist()), lenient_threshold=threshold)


def _answerable(read: _Read) -> tuple[np.ndarray, np.ndarray]:
    """For the questions that have an answer, the terms [N, 4] and the F1 [N] of the run's."""
    rows = zip(read.corpus.examples, best_texts(read.corpus, read.readings), read.terms, strict=True)
    kept = [(terms, exact_and_f1(text, e.answers)[1]) for e, text, terms in rows if e.answers and terms]
    return np.reshape([terms for terms, _ in kept], (-1, 4)), np.array([f1 for _, f1 in kept])


def lowest_threshold(chances: np.ndarray, f1s: np.ndarray, most_lost: float) -> float:
    """The lowest at which refusing the answers with a higher chance costs at most `most_lost` points of F1."""
    order = np.argsort(-chances)
    too_dear = 100 * f1s[order].cumsum() > most_lost * len(f1s)
    return float(chances[order[too_dear.argmax()]]) if too_dear.any() else 0.0


def fit_confidence(corpus: Corpus, readings: Sequence[Reading]) -> list[float] | None:
    """The weights for `confidence.calibrated`, or None where the questions are too few to tell."""
    rows = [row for row in zip(corpus.examples, readings, best_texts(corpus, readings), strict=True) if row[1].spans]
    if len(rows) < FEWEST_QUESTIONS:
        return None
    terms = np.array([confidence_terms(reading) for _, reading, _ in rows])
    right = np.array([exact_and_f1(text, example.answers or ())[0] for example, _, text in rows], bool)
    unanswerable = np.array([not example.answers for example, *_ in rows])
    return logistic_regression(terms, right, _importance(unanswerable, UNANSWERABLE_SHARE)).tolist()


def _importance(is_kind: np.ndarray, share: float) -> np.ndarray:
    """Weights for the rows, under which those of one kind are this share of them all."""
    return np.where(is_kind, share, 1 - share) / np.where(is_kind, is_kind.mean(), 1 - is_kind.mean())


def logistic_regression(terms: np.ndarray, labels: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """The most likely weights under a standard normal prior."""

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = terms @ weights
        loss = weights @ weights / 2 - importance @ log_expit(np.where(labels, odds, -odds))
        return loss, weights + terms.T @ (importance * (expit(odds) - labels))

    return minimize(loss_and_gradient, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x

"""Movva & Menon's decoding study: four ways from the same probabilities to an answer."""

import dataclasses
from typing import Any

import numpy as np

from qanet_tf.data.corpus import Corpus
from qanet_tf.reading.runs import ProbabilityRun, Run, best_texts
from qanet_tf.reading.spans import Reading, Span, length_weights, search
from qanet_tf.scoring.metrics import score

LONGEST = 15  # words; the histograms' last bar holds the longer answers too


def independent(probabilities: np.ndarray) -> Reading:
    """The likeliest start and the likeliest end, which give no answer where the end comes first."""
    first, last = probabilities[:, 1:].argmax(axis=1).tolist()
    return Reading([Span(first, last, 1.0)] if first <= last else [], 0.0)


def decoding_study(run: Run, dev: Corpus) -> dict[str, Any]:
    """For each way its scores, and for each way and the true answers how many have 0, 1, … words."""
    assert isinstance(run, ProbabilityRun)
    probabilities, fitted = run.probabilities(dev), run.decoding
    searches = {
        "constrained search": dataclasses.replace(fitted, length_penalty=0, one_word_penalty=0),
        "+ length penalty": dataclasses.replace(fitted, one_word_penalty=0),
        "+ one-word penalty": fitted,
    }
    ways = {"independent argmax": [independent(each) for each in probabilities]}
    ways |= {name: [search(each, length_weights(how)) for each in probabilities] for name, how in searches.items()}
    study = {}
    for name, readings in ways.items():
        texts = best_texts(dev, readings)
        scores = score(dev.examples, {example.id: text for example, text in zip(dev.examples, texts, strict=True)})
        study[name] = {"f1": round(scores["f1"], 2), "exact": round(scores["exact"], 2), "lengths": _lengths(texts)}
    true = _lengths([example.answers[0] for example in dev.examples if example.answers])
    return {"ways": study, "true_lengths": true, "penalties": [fitted.length_penalty, fitted.one_word_penalty]}


def _lengths(texts: list[str]) -> list[int]:
    return np.bincount([min(len(text.split()), LONGEST) for text in texts], minlength=LONGEST + 1).tolist()

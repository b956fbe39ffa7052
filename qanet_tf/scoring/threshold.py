"""The no-answer probability above which a reader should abstain."""

from collections.abc import Sequence

import numpy as np

from qanet_tf.formats.examples import Example
from qanet_tf.scoring.metrics import exact_and_f1


def best_threshold(examples: Sequence[Example], texts: Sequence[str], no_answer: Sequence[float]) -> float:
    """The t in [0, 1] with the best F1, where question i gets `texts[i]` unless `no_answer[i] > t`.

    It lies midway between two neighbouring probabilities, or is 1 where never abstaining is best. Of several equally
    good thresholds it is the highest, which answers most.
    """
    gains = [  # of answering over abstaining
        exact_and_f1(text, example.answers or ())[1] - exact_and_f1("", example.answers or ())[1]
        for example, text in zip(examples, texts, strict=True)
    ]
    # Equal probabilities fall on one side together. The level 0 stands for the thresholds below all the others.
    levels, level_of = np.unique(np.append(np.asarray(no_answer, dtype=np.float64), 0.0), return_inverse=True)
    totals = np.bincount(level_of, weights=[*gains, 0.0]).cumsum()
    best = np.flatnonzero(totals >= totals.max() - 1e-9)[-1]
    if best == len(levels) - 1:
        return 1.0
    middle = (levels[best] + levels[best + 1]) / 2
    return float(middle if middle < levels[best + 1] else levels[best])  # adjacent floats have no middle

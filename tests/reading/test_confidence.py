import numpy as np
import pytest

from qanet_tf.reading.confidence import calibrated
from qanet_tf.reading.fitting import fit_confidence
from qanet_tf.reading.spans import Reading, Span
from tests.support import corpus_of


def test_an_overconfident_readers_scores_become_its_share_of_right_answers():
    dev = corpus_of(*[("Who?", "Ada ran", "Ada")] * 2000)
    # It is right 3 times in 10 where it says 0.6, and 7 times where it says 0.99.
    readings = [
        Reading([Span(*[int(index % 10 >= right)] * 2, said)], 0.1)
        for said, right in ((0.6, 3), (0.99, 7))
        for index in range(1000)
    ]
    weights = fit_confidence(dev, readings)
    assert [calibrated(readings[at], weights)[0] for at in (0, -1)] == pytest.approx([0.3, 0.7], abs=0.01)
    (lowest,), (highest,) = (calibrated(Reading([Span(0, 0, said)], 1 - said), weights) for said in (0, 1))
    assert 0 <= lowest < highest <= 1
    assert fit_confidence(dev.select(np.arange(100)), readings[:100]) is None


def test_runners_up_fall_behind_the_best_answer_however_flat_the_regression():
    reading = Reading([Span(0, 0, 0.9), Span(0, 1, 0.009)], 0.1)
    assert calibrated(reading, [0, 0, 0]) == pytest.approx([0.5, 0.05])
    assert calibrated(reading, None) == [0.9, 0.009]


def test_an_answer_from_a_text_that_may_be_unrelated_scores_lower_by_that_chance():
    assert calibrated(Reading([Span(0, 0, 0.9)], 0.8, unrelated=0.8), [0, 0, 0]) == pytest.approx([0.1])

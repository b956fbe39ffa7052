import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.config.settings import Decoding
from qanet_tf.reading.calibration import fit_penalties, score_on_dev
from qanet_tf.reading.spans import length_weights, search
from tests.reading.scripted import Scripted
from tests.support import corpus_of

DECODINGS = st.builds(
    Decoding,
    length_penalty=st.just(0) | st.floats(-0.2, 1),
    one_word_penalty=st.floats(0, 3),
    max_answer_tokens=st.integers(1, 30),
)


@given(st.integers(1, 45), DECODINGS, st.integers(1, 8), st.integers(0, 999))
def test_span_search_equals_brute_force(length, decoding, k, seed):
    start, end = probabilities = np.random.default_rng(seed).dirichlet(np.ones(1 + length), 2)
    fitness = {
        (i - 1, j - 1): math.log(start[i] * end[j])
        - decoding.length_penalty * (j - i)
        - decoding.one_word_penalty * (i == j)
        for i in range(1, length + 1)
        for j in range(i, length + 1)
        if j - i < decoding.max_answer_tokens
    }
    best, null = [], start[0] * end[0]
    for i, j in sorted(fitness, key=fitness.get, reverse=True):
        if len(best) < k and all(j < first or last < i for first, last in best):
            best.append((i, j))
    total = null + sum(map(math.exp, fitness.values()))

    reading = search(probabilities, length_weights(decoding), k)
    assert [span[:2] for span in reading.spans] == best
    assert [span.score for span in reading.spans] == pytest.approx([math.exp(fitness[span]) / total for span in best])
    assert reading.no_answer == pytest.approx(null / (null + math.exp(fitness[best[0]])))


def test_the_end_never_precedes_the_start():
    probabilities = np.array([[0, 0.1, 0.2, 0.7], [0, 0.8, 0.15, 0.05]])
    assert search(probabilities, np.ones(30)).spans[0][:2] == (0, 0)


@pytest.mark.parametrize(
    ("ends", "name"), [([0, 0, 0.4, 0, 0.6], "length_penalty"), ([0, 0.6, 0.4, 0, 0], "one_word_penalty")]
)
def test_fitted_penalties_correct_answers_that_are_too_long_or_too_short(ends, name):
    corpus = corpus_of(("Which?", "x y z w", "x y"))
    run = Scripted([[0, 1, 0, 0, 0], ends])
    assert score_on_dev(run, corpus)[1]["exact"] == 0
    run.decoding = fit_penalties(run, corpus)
    assert getattr(run.decoding, name) > 0
    assert score_on_dev(run, corpus)[1]["exact"] == 100

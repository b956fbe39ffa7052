import pytest
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.formats.examples import Example
from qanet_tf.scoring.threshold import best_threshold

# (gold answers, F1 of answering "red fox", F1 of abstaining)
KINDS = [(("red fox",), 1, 0), (("fox",), 2 / 3, 0), (("hen",), 0, 0), ((), 0, 1)]
PROBABILITIES = st.sampled_from([0.0, 0.25, 0.5, 1.0]) | st.floats(0, 1)


def fit(cases):
    examples = [Example(str(index), "Who?", "", kind[0]) for index, (kind, _) in enumerate(cases)]
    return best_threshold(examples, ["red fox"] * len(cases), [probability for _, probability in cases])


@given(st.lists(st.tuples(st.sampled_from(KINDS), PROBABILITIES), max_size=12))
def test_threshold_equals_brute_force(cases):
    def f1(threshold):
        return sum(kind[2] if probability > threshold else kind[1] for kind, probability in cases)

    threshold = fit(cases)
    assert 0 <= threshold <= 1
    assert f1(threshold) == pytest.approx(max(map(f1, [0, *(probability for _, probability in cases)])))


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        ([(KINDS[0], 0.2), (KINDS[3], 0.6)], 0.4),
        ([(KINDS[0], 0.2), (KINDS[2], 0.4), (KINDS[3], 0.6)], 0.5),
        ([(KINDS[3], 0.6)], 0.3),
        ([(KINDS[0], 0.6)], 1.0),
    ],
)
def test_threshold_lies_midway_and_answers_where_that_costs_nothing(cases, expected):
    assert fit(cases) == pytest.approx(expected)

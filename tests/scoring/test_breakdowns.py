import numpy as np
import pytest

from qanet_tf.formats.examples import Example
from qanet_tf.scoring import breakdowns


def example(id="", question="Who?", context=10, answer=1):
    return Example(id, question, "word " * context, ("word " * answer,) if answer else ())


def test_intervals_agree_with_the_normal_approximation():
    scores = np.random.default_rng(1).random((2000, 2, 3)) < np.linspace(0.2, 0.7, 6).reshape(2, 3)
    mean, low, high = np.moveaxis(breakdowns.intervals(scores.astype(float)), -1, 0)
    half = 1.96 * scores.std(axis=0) / np.sqrt(len(scores))
    assert mean == pytest.approx(scores.mean(axis=0))
    assert mean - low == pytest.approx(half, rel=0.15) and high - mean == pytest.approx(half, rel=0.15)


@pytest.mark.parametrize(
    ("question", "word"),
    [(" WHy not?", "why"), ('"Who\'s there?"', "who"), ("In what year?", "other"), ("Whose?", "other"), ("", "other")],
)
def test_a_question_is_typed_by_its_first_word(question, word):
    assert breakdowns.question_word(example(question=question)) == word


def test_every_length_lies_within_its_label():
    def holds(label, length):
        low, high = label.replace("no answer", "0–0").replace("over ", "–").split("–")
        return int(low) <= length <= int(high) if low else length > int(high)

    for length in range(320):
        assert holds(breakdowns.answer_length(example(answer=length)), length)
        assert holds(breakdowns.context_length(example(context=length)), length)


def test_buckets_average_their_own_questions_and_empty_ones_are_dropped():
    examples = [example(question="Who?"), example(question="What?"), example(question="Who?")]
    found = breakdowns.breakdowns(examples, np.array([[100, 0], [30, 40], [50, 20]]))
    assert found["First word"] == [("what", 1, [30, 40]), ("who", 2, [75, 10])]


def test_confusion_leaves_out_missing_predictions():
    examples = [example("a"), example("b"), example("c", answer=0), example("d"), example("e", answer=0)]
    counts = breakdowns.confusion(examples, {"a": "", "b": "", "c": "x", "d": "x"})
    assert counts == {(False, True): 2, (True, False): 1, (True, True): 1}


def test_histogram_skips_abstentions_and_keeps_long_answers():
    assert breakdowns.length_histogram(["", "a", "a", "a b", "a " * 99]) == [50, 25, *[0] * 13, 25]
    assert not any(breakdowns.length_histogram([""]))

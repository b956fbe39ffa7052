"""Each folder in released/ was saved by the release that introduced its format, and gave this answer there."""

from pathlib import Path

import pytest

from qanet_tf import Reader
from qanet_tf.runs.folder import RunFolder
from tests.support import QUESTION, STORY, load

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize(("run", "saved"), load(RELEASED / "answers.json").items())
def test_a_released_run_gives_the_answer_that_it_gave(run, saved):
    answer = Reader.load(RELEASED / run, abstain=False).answer(QUESTION, STORY)
    assert [answer.text, answer.start, answer.end, answer.score] == [*saved[:3], pytest.approx(saved[3], rel=1e-3)]


@pytest.mark.parametrize("run", ["format1", "format2"])
def test_a_run_of_an_earlier_format_neither_cleans_its_answers_nor_refuses_clear_misses(run):
    decoding = RunFolder.open(RELEASED / run).decoding
    assert (decoding.clean_answers, decoding.unrelated_weights, decoding.lenient_threshold) == (False, (), 1)

"""Each folder in released/ was saved by the release that introduced its format, and gave these answers there."""

from pathlib import Path

import pytest

from qanet_tf import Reader
from tests.support import QUESTION, STORY, load

RELEASED = Path(__file__).parent / "released"
RESCORED = {"format2": [0.92016, 0.37452]}  # calibrated runners-up have their own rule: see CHANGELOG.md, 0.3.0


@pytest.mark.parametrize(("run", "saved"), load(RELEASED / "answers.json").items())
def test_a_released_run_gives_the_answers_that_it_gave(run, saved):
    answers = Reader.load(RELEASED / run, abstain=False).top_answers(QUESTION, STORY, k=2)
    assert [[a.text, a.start, a.end] for a in answers] == [answer[:3] for answer in saved]
    assert [a.score for a in answers] == pytest.approx(RESCORED.get(run, [answer[3] for answer in saved]), rel=1e-3)

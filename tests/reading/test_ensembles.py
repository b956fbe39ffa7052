import json
import shutil

import numpy as np
import pytest

from qanet_tf import Reader
from qanet_tf.config.settings import Decoding
from qanet_tf.reading.ensembles import Average, Conditional, Vote
from qanet_tf.reading.runs import predictions
from qanet_tf.reading.spans import Span
from tests.reading.scripted import Scripted
from tests.support import QUESTION, STORY, assert_refused, corpus_of, load

CORPUS = corpus_of(("Which?", "x y z"))


def sure_of(place, confidence=0.9):
    """A member that points at the null position 0, or at the token x, y or z."""
    row = np.where(np.arange(4) == place, confidence, (1 - confidence) / 3)
    return Scripted([row, row], abstain=True, max_answer_tokens=1)


def answer(run):
    return predictions(CORPUS, run.read(CORPUS), run.decoding)["0"]


def test_an_average_weighs_probabilities():
    members = [sure_of(1), sure_of(3)]
    run = Average(members, [0.25, 0.75], Decoding(max_answer_tokens=1))
    np.testing.assert_allclose(run.probabilities(CORPUS)[0], 0.25 * members[0].script + 0.75 * members[1].script)
    assert answer(run) == "z"


def test_a_member_that_cannot_abstain_does_not_dilute_the_chance_of_no_answer():
    members = [Scripted([[0.8, 0.2, 0, 0]] * 2), Scripted([[0, 0, 0, 1]] * 2)]
    np.testing.assert_allclose(
        Average(members, [0.5, 0.5], Decoding()).probabilities(CORPUS)[0], [[0.8, 0.1, 0, 0.1]] * 2
    )


@pytest.mark.parametrize(
    ("places", "expected"), [((1, 2, 2), "y"), ((0, 0, 3), ""), ((0, 3, 3), "z"), ((0, 0, 1, 2), "")]
)
def test_a_vote_goes_to_the_majority_however_unsure(places, expected):
    members = [sure_of(place, 0.4 if places.count(place) > 1 else 0.99) for place in places]
    assert answer(Vote(members, 0, Decoding(abstain=True))) == expected


@pytest.mark.parametrize(("places", "outcomes"), [((1, 3), {"x", "z"}), ((0, 2), {"", "y"})])
def test_the_seed_breaks_a_tie(places, outcomes):
    def winners():
        return [answer(Vote([sure_of(place) for place in places], seed, Decoding(abstain=True))) for seed in range(12)]

    assert set(winners()) == outcomes
    assert winners() == winners()


def test_the_runners_up_of_a_vote_do_not_overlap_its_winner():
    x_y, y = Scripted([[0, 0.9, 0, 0.1], [0, 0, 0.9, 0.1]]), Scripted([[0, 0, 0.9, 0.1]] * 2)
    (reading,) = Vote([x_y, x_y, y], 0, Decoding()).read(CORPUS, k=3)
    assert reading.spans == [Span(0, 1, 2 / 3), Span(2, 2, 0)]


def test_a_conditional_ensemble_lets_the_first_decide_and_the_second_pick():
    assert answer(Conditional([sure_of(1), sure_of(3)], Decoding(abstain=True))) == "z"
    assert answer(Conditional([sure_of(0), sure_of(3)], Decoding(abstain=True))) == ""


@pytest.mark.parametrize("method", ["vote", "average", "conditional"])
def test_an_ensemble_of_unlike_runs_is_a_run_folder_of_its_own(qanet, trained, abstaining, sample, tmp_path, method):
    copies = [shutil.copytree(run, tmp_path / run.name) for run in (abstaining, trained)]
    flags = f"--models={copies[0]},{copies[1]}", f"--method={method}", f"--dev_file={sample}/dev2.json"
    code, out, _ = qanet("ensemble", *flags, f"--out_dir={tmp_path}/both")
    for copy in copies:
        shutil.rmtree(copy)
    qanet("predict", f"--model={tmp_path}/both", f"--input={sample}/dev2.json", f"--output={tmp_path}/p.json")
    scores = json.loads(qanet("evaluate", f"--data={sample}/dev2.json", f"--predictions={tmp_path}/p.json")[1])
    assert code == 0
    assert json.loads(out)["dev_f1"] == pytest.approx(scores["f1"])
    assert scores["f1"] > 40


@pytest.mark.parametrize(("f1s", "weights"), [((20, 60), [0.25, 0.75]), ((0, 0), [0.5, 0.5]), ((None, 60), [0.5, 0.5])])
def test_members_weigh_by_their_f1(qanet, trained, tmp_path, f1s, weights):
    for name, f1 in zip("ab", f1s, strict=True):
        summary = shutil.copytree(trained, tmp_path / name) / "summary.json"
        summary.write_text(json.dumps(load(summary) | {"dev_f1": f1}))
    qanet("ensemble", f"--models={tmp_path}/a,{tmp_path}/b", "--method=average", f"--out_dir={tmp_path}/both")
    assert load(tmp_path / "both" / "summary.json")["dev_f1"] is None
    assert load(tmp_path / "both" / "run.json")["ensemble"]["weights"] == weights
    if None in f1s:
        assert Reader.load(tmp_path / "both").answer(QUESTION, STORY).text == "Tressany"


def test_runs_that_cannot_be_combined_are_told_why(qanet, trained, abstaining, tmp_path):
    chinese = shutil.copytree(trained, tmp_path / "chinese")
    (chinese / "run.json").write_text(json.dumps(load(chinese / "run.json") | {"language": "zh"}))
    for runs, method, cause in (
        ([trained], "vote", "two or more"),
        ([trained, tmp_path], "vote", "not a run folder"),
        ([trained, chinese], "average", "do not line up"),
        ([trained, abstaining], "conditional", "no unanswerable"),
        ([abstaining, trained, trained], "conditional", "two runs"),
    ):
        models = ",".join(map(str, runs))
        assert_refused(qanet("ensemble", f"--models={models}", f"--method={method}", f"--out_dir={tmp_path}/x"), cause)
    assert not (tmp_path / "x").exists()

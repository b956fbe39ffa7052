import dataclasses
import json
import shutil

import numpy as np
import pytest

from qanet_tf import Reader
from qanet_tf.data.files import read_examples
from qanet_tf.formats.examples import Example
from qanet_tf.reading.fitting import asked_of_other_articles, calibrate, logistic_regression, lowest_threshold
from qanet_tf.runs.folder import BUNDLED, RunFolder
from qanet_tf.scoring.metrics import score
from tests.support import QUESTION, STORY, load

ELSEWHERE = "The kettle boils at a lower temperature on a mountain, because the air presses less on the water."


def test_the_regression_finds_the_weights_that_drew_the_labels():
    random = np.random.default_rng(0)
    terms = np.column_stack([np.ones(20000), random.normal(size=20000)])
    labels = random.random(20000) < 1 / (1 + np.exp(1 - 2 * terms[:, 1]))
    assert logistic_regression(terms, labels, np.ones(20000)) == pytest.approx([-1, 2], abs=0.06)
    assert logistic_regression(terms, labels, np.where(labels, np.e, 1)) == pytest.approx([0, 2], abs=0.06)


@pytest.mark.parametrize(("most_lost", "expected"), [(0, 0.7), (24, 0.7), (25, 0.4), (50, 0.1), (75, 0)])
def test_a_threshold_spends_no_more_f1_than_it_may(most_lost, expected):
    assert lowest_threshold(np.array([0.1, 0.9, 0.4, 0.7]), np.array([1, 0, 1, 1]), most_lost) == expected


def test_a_question_moves_to_another_article_or_nowhere():
    examples = [Example(str(n), f"about {n % 3}", f"{n % 3}: {n}", ("x",), article=str(n % 3)) for n in range(30)]
    moved = asked_of_other_articles(examples)
    assert len(moved) == 30
    assert all(each.question[-1] != each.context[0] and each.answers == () for each in moved)
    assert asked_of_other_articles(examples[::3]) == []


def test_too_few_questions_leave_the_run_as_it_was(sample):
    folder = RunFolder.open(None)
    fitted, scores = calibrate(folder, read_examples(sample / "dev.json", "answers")[:20])
    assert (fitted, scores["total"]) == (folder, 20)


@pytest.fixture(scope="module")
def fitted(real_data, tmp_path_factory):
    folder = RunFolder.open(shutil.copytree(BUNDLED, tmp_path_factory.mktemp("fitted") / "run"))
    folder = dataclasses.replace(folder, decoding=dataclasses.replace(folder.decoding, unrelated_weights=()))
    calibrate(folder, read_examples(real_data / "dev-v2.0-rest.json.gz", "answers")[::5])[0].write()
    return folder.path


def test_a_fitted_run_refuses_most_unrelated_texts_and_few_others(fitted, real_data):
    examples = [e for e in read_examples(real_data / "dev-v2.0-cs224n.json.gz", "answers")[::10] if e.answers]
    readers = Reader.load(fitted), Reader.load(fitted, abstain=False)
    lenient, always = (
        score(examples, {e.id: a.text for e, a in zip(examples, reader.answer_many(examples), strict=True)})["f1"]
        for reader in readers
    )
    assert always - lenient < 1
    assert np.mean([not answer for answer in readers[0].answer_many(asked_of_other_articles(examples))]) > 0.85


def test_there_are_three_ways_to_treat_a_text_that_may_hold_no_answer(fitted, real_data, qanet, tmp_path):
    near_misses = [e for e in read_examples(real_data / "dev-v2.0-cs224n.json.gz", "answers") if not e.answers][::300]
    pairs = [(QUESTION, STORY), (QUESTION, ELSEWHERE), *((e.question, e.context) for e in near_misses)]
    rows = [{"id": str(n), "question": question, "context": context} for n, (question, context) in enumerate(pairs)]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    refused = []
    for abstain, flags in ((False, ["--noabstain"]), (None, []), (True, ["--abstain"])):
        answers = Reader.load(fitted, abstain=abstain).answer_many(rows)
        refused.append({index for index, answer in enumerate(answers) if not answer})
        assert answers[1].no_answer > 0.5 > 0.05 > answers[1].score
        qanet("predict", f"--model={fitted}", f"--input={tmp_path}/q.jsonl", f"--output={tmp_path}/p.json", *flags)
        assert [*load(tmp_path / "p.json").values()] == [answer.text for answer in answers]
    never, lenient, strict = refused
    assert (never, 1 in lenient, lenient < strict, 0 in strict) == (set(), True, True, False)

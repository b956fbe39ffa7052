import json
import subprocess
import sys

import pytest


@pytest.fixture
def files(tmp_path):
    """Writes two questions, with integer ids, and the given predictions. Returns the flags that name both files."""

    def write(predictions):
        qas = [
            {"id": 1, "question": "Who ran?", "answers": [{"text": "red fox", "answer_start": 2}]},
            {"id": 2, "question": "Who hid?", "answers": [], "is_impossible": True},
        ]
        data = {"data": [{"paragraphs": [{"context": "A red fox ran.", "qas": qas}]}]}
        (tmp_path / "data.json").write_text(json.dumps(data))
        (tmp_path / "p.json").write_text(predictions)
        return f"--data={tmp_path}/data.json", f"--predictions={tmp_path}/p.json"

    return write


def test_prints_the_published_score_and_counts_missing_ids(qanet, real_data):
    predictions = real_data / "predictions" / "v1.1.logistic-regression.json.gz"
    code, out, err = qanet("evaluate", f"--data={real_data}/dev-v1.1.json.gz", f"--predictions={predictions}")
    assert code == 0
    assert json.loads(out)["f1"] == pytest.approx(50.98153647324461, abs=1e-9)
    assert "13 of 10,570" in err


def test_prints_one_object_and_ignores_ids_of_other_data(qanet, files):
    code, out, err = qanet("evaluate", *files('{"1": "fox ran", "2": "", "3": "hen"}'))
    assert code == 0 and "no prediction" not in err
    assert json.loads(out) == {
        **{"exact": 50, "f1": 75, "total": 2, "AvNA": 100},
        **{"HasAns_exact": 0, "HasAns_f1": 50, "HasAns_total": 1},
        **{"NoAns_exact": 100, "NoAns_f1": 100, "NoAns_total": 1},
    }


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [
        ('{"7": "fox"}', "no id in common"),
        ("{}", "no id in common"),
        ('["fox"]', "not a JSON object"),
        ('{"1": null}', '"1" is not text'),
        ('{"1": "fo', "JSON"),
    ],
)
def test_unusable_predictions_are_a_one_line_error(qanet, files, predictions, cause):
    code, out, err = qanet("evaluate", *files(predictions))
    last = err.splitlines()[-1]
    assert (code, out) == (1, "")
    assert last.startswith("error: ") and "p.json" in last and cause in last


@pytest.mark.parametrize("command", [["qanet_tf.evaluate"], ["qanet_tf.report", "--output=r.html"]])
def test_runs_as_a_module_without_a_deep_learning_library(command, files, tmp_path):
    arguments = [sys.executable, "-X", "importtime", "-m", *command, *files('{"1": "fox"}')]
    run = subprocess.run(arguments, capture_output=True, text=True, check=True, cwd=tmp_path)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"tensorflow", "keras", "jax", "spacy"}

"""Tests of the slim install, which .ci/slim runs inside one."""

import importlib.metadata
import importlib.util
import json
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import qanet_tf

REPO = Path(__file__).resolve().parents[1]
SAVED = REPO / "tests" / "formats" / "saved"
QUESTION, TEXT = "Who built the mill?", "The mill was built by Ada Finch in 1820."


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def qanet(*arguments):
    return subprocess.run([Path(sys.executable).with_name("qanet"), *arguments], capture_output=True, text=True)


def output_of(*arguments):
    result = qanet(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_it_is_the_same_package_without_the_training_libraries():
    project = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]
    assert importlib.metadata.version("qanet-tf") == project["version"]
    assert Path(qanet_tf.__file__).is_relative_to(sys.prefix)
    assert not any(map(importlib.util.find_spec, ("tensorflow", "keras", "jax", "onnx", "pyarrow", "scipy")))


def test_the_python_interface_answers():
    assert all(getattr(qanet_tf, name) for name in qanet_tf.__all__)
    assert qanet_tf.Reader.load().answer(QUESTION, TEXT).text == "Ada Finch"
    assert qanet_tf.pipeline("question-answering")(question=QUESTION, context=TEXT)["answer"] == "Ada Finch"


def test_ask_answers():
    assert output_of("ask", f"--question={QUESTION}", f"--context={TEXT}") == "Ada Finch\n"


@pytest.mark.parametrize("suffix", ["txt", "md", "rst", "html", "pdf", "docx"])
def test_ask_reads_each_kind_of_document(suffix):
    write = runpy.run_path(str(REPO / "tests" / "documents.py"))
    binary = {"pdf": write["pdf"]([TEXT]), "docx": write["docx"](write["paragraph"](TEXT))}
    Path(f"mill.{suffix}").write_bytes(binary.get(suffix, TEXT.encode()))
    hit, *_ = json.loads(output_of("ask", f"--question={QUESTION}", "--json", "."))
    assert (hit["answer"], Path(hit["file"]).name) == ("Ada Finch", f"mill.{suffix}")


@pytest.mark.parametrize("name", ["haystack_export.csv", "workbook.xlsx"])
def test_predict_evaluate_and_report_work(name):
    output_of("predict", f"--input={SAVED / name}", "--output=answers.json")
    scored = f"--data={SAVED / name}", "--predictions=answers.json"
    assert json.loads(output_of("evaluate", *scored))["f1"] == 100
    output_of("report", *scored, "--output=report.html")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["train"], "pip install ."),
        (["compress"], "pip install ."),
        (["export"], "pip install ."),
        (["prepare", "--out_dir=data"], "pip install ."),
        (["teach", f"--train_files={SAVED}/years.csv", "--teacher=some/reader", "--output=x"], ".[teach]"),
        (["ask", "--question=Who?", "--context=Ann.", "--runtime=keras"], "pip install ."),
        (["ask", "--question=Who?", "--context=Ann.", f"--model={REPO}/tests/released/format1"], "pip install ."),
        (["predict", "--input=rows.parquet", "--output=x"], "pip install pyarrow"),
    ],
    ids=lambda value: " ".join(value)[:40] if isinstance(value, list) else "",
)
def test_what_needs_more_says_in_one_line_what_to_install(arguments, advice):
    Path("rows.parquet").write_bytes(b"PAR1")
    result = qanet(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert "Traceback" not in result.stderr
    assert advice in result.stderr.splitlines()[-1]


def test_prepare_and_ensemble_need_nothing_more():
    output_of("prepare", f"--train_file={SAVED}/years.csv", "--vectors=none", "--out_dir=data")
    output_of("ensemble", "--models=bundled,bundled", "--method=vote", "--out_dir=both")
    assert output_of("ask", "--model=both", f"--question={QUESTION}", f"--context={TEXT}") == "Ada Finch\n"

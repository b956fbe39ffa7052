import html
import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

HOSTILE = '<script>alert("x")</script> & <img src=x> {{ 7 * 7 }}'
CONTEXT = f"A red fox ran past {HOSTILE} and a hen."


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """a/p.json gets the first question right, b/p.json the second, and neither the third."""
    monkeypatch.chdir(tmp_path)
    qas = [
        {"id": "1", "question": "Who ran?", "answers": [{"text": "red fox", "answer_start": 2}]},
        {"id": "2", "question": "Who hid?", "answers": [], "is_impossible": True},
        {"id": "<i>", "question": f"What is {HOSTILE}?", "answers": [{"text": HOSTILE, "answer_start": 19}]},
    ]
    data = {"data": [{"title": HOSTILE, "paragraphs": [{"context": CONTEXT, "qas": qas}]}]}
    Path("data.json").write_text(json.dumps(data))
    for folder, predictions in (
        ("a", {"1": "red fox", "2": HOSTILE}),
        ("b", {"1": "fox ran", "2": "", "<i>": "\ud83d"}),
    ):
        Path(folder).mkdir()
        Path(folder, "p.json").write_text(json.dumps(predictions))


@pytest.fixture
def report(qanet):
    def run(predictions, *flags, data="data.json"):
        code, out, err = qanet("report", f"--data={data}", f"--predictions={predictions}", "--output=r.html", *flags)
        assert (code, out) == (0, ""), err
        return Path("r.html").read_text(encoding="utf-8")

    return run


@pytest.fixture
def fake_reader(monkeypatch):
    def attention(question, context):
        question, context = question.split(), context.split()
        return question, context, np.eye(len(question))[[1] * len(context)]

    reader = SimpleNamespace(load=lambda path: SimpleNamespace(attention=attention))
    monkeypatch.setitem(sys.modules, "qanet_tf.reading.reader", SimpleNamespace(Reader=reader))


def visible(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def test_two_files_of_one_name_are_told_apart_and_each_shows_its_wins(report):
    text = visible(report("a/p.json,b/p.json"))
    assert "Right in 1 a/p.json, wrong in 2 b/p.json 1 of 1 Who ran?" in text
    assert "Right in 2 b/p.json, wrong in 1 a/p.json 1 of 1 Who hid?" in text
    assert "Wrong in every file 1 of 1 What is" in text
    assert "1 missing" in text and "no prediction" in text


def test_one_file_shows_right_and_wrong_examples(report):
    text = visible(report("a/p.json"))
    assert "Right 1 of 1 Who ran?" in text and "Wrong 2 of 2" in text


def test_the_page_repeats_exactly(report):
    assert report("a/p.json,b/p.json,a/p.json") == report("a/p.json,b/p.json,a/p.json")


def test_text_stays_text_and_the_page_needs_nothing_else(report, fake_reader):
    page = report("a/p.json,b/p.json", "--model=run")
    assert visible(page).count(CONTEXT) == 3
    assert not re.search(r"<(script|img|link|i>)|https?:|url\(|@import", page)


def test_a_model_adds_a_heat_map_to_each_example(report, fake_reader):
    assert 'class="heat"' not in report("a/p.json")
    page = report("a/p.json", "--model=run")
    assert page.count('class="heat"') == 3
    assert re.findall(r'<rect y="(\d+)"[^>]*opacity="1.00"', page) == ["15"] * 3 * len(CONTEXT.split())


@pytest.mark.parametrize("output", ["data.json", "b/p.json", "a/summary.json"])
def test_the_page_never_replaces_an_input(qanet, output):
    Path("a/summary.json").write_text("{}")
    before = Path(output).read_bytes()
    code, _, err = qanet("report", "--data=data.json", "--predictions=b/p.json", "--model=a", f"--output={output}")
    assert code == 1 and "also an input" in err and Path(output).read_bytes() == before


def test_the_page_shows_the_published_scores(report, real_data):
    page = report(real_data / "predictions" / "v2.0.bert-single.json.gz", data=real_data / "dev-v2.0.json.gz")
    assert re.findall(r"<b>(.*?)</b>", page)[:2] == ["78.7", "81.8"]
    assert "Abstains 4,956 " in visible(page)  # 83.364% of the 5,945 unanswerable questions
    assert "Total 5,945 5,928 11,873" in visible(page)

import gzip
import json

import pytest

from qanet_tf.formats.examples import Example
from qanet_tf.scoring.metrics import exact_and_f1, normalized_words, score

BERT = {
    "exact": 78.74168280973637,
    "f1": 81.77528052374723,
    "total": 11873,
    "HasAns_exact": 74.10593792172739,
    "HasAns_f1": 80.18183293833508,
    "HasAns_total": 5928,
    "NoAns_exact": 83.36417157275021,
    "NoAns_f1": 83.36417157275021,
    "NoAns_total": 5945,
}


def load(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def labelled(*answers):
    return [Example(str(index), "Who?", "", golds) for index, golds in enumerate(answers)]


@pytest.mark.parametrize(
    ("data", "system", "published"),
    [
        ("v1.1", "match-lstm-ensemble", {"exact": 67.63481551561021, "f1": 76.75556184979695}),
        ("v1.1", "logistic-regression", {"exact": 40.14191106906339, "f1": 50.98153647324461}),
        ("v2.0", "bert-single", BERT),
    ],
)
def test_scores_equal_the_official_scripts(real_data, data, system, published):
    examples = [
        Example(question["id"], "", "", tuple(answer["text"] for answer in question["answers"]))
        for article in load(real_data / f"dev-{data}.json.gz")["data"]
        for paragraph in article["paragraphs"]
        for question in paragraph["qas"]
    ]
    scores = score(examples, load(real_data / "predictions" / f"{data}.{system}.json.gz"))
    assert {key: scores[key] for key in published} == pytest.approx(published, abs=1e-9, rel=0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  The Red\u00a0FOX, an ant.\n", "red fox ant"),
        ("a-b [c]\\d^", "ab cd"),
        ("1990–the end", "1990– end"),
        ("théâtre Über", "théâtre über"),
    ],
)
def test_normalize_drops_case_articles_and_ascii_punctuation(text, expected):
    assert " ".join(normalized_words(text)) == expected


@pytest.mark.parametrize(
    ("prediction", "answers", "expected"),
    [
        ("The fox!", ["hen", "fox"], (1, 1)),
        ("fox red", ["red fox"], (0, 1)),
        ("very very very old", ["very very new", "hen"], (0, 4 / 7)),
        ("", ["fox"], (0, 0)),
        ("fox", [], (0, 0)),
        ("", [], (1, 1)),
    ],
)
def test_one_answer_scores_against_its_best_gold(prediction, answers, expected):
    assert exact_and_f1(prediction, answers) == pytest.approx(expected)


def test_a_gold_answer_without_words_counts_only_where_every_question_has_an_answer():
    v1 = score(labelled(("fox", ".")), {"0": "the"})
    v2 = score(labelled(("fox", "."), ()), {"0": "the", "1": ""})
    assert (v1["HasAns_exact"], v1["HasAns_f1"], v2["HasAns_exact"], v2["HasAns_f1"]) == (100, 0, 0, 0)
    assert "NoAns_total" not in v1


def test_avna_counts_decisions_and_a_missing_id_is_not_an_abstention():
    scores = score(labelled(("fox",), ("fox",), (), (), ()), {"0": "hen", "1": "", "2": "", "3": "hen"})
    assert (scores["AvNA"], scores["exact"], scores["total"]) == (40, 20, 5)

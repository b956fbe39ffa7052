import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from demo.make_sample import make_sample
from qanet_tf.data.files import read_examples

DEMO = Path(__file__).resolve().parents[1] / "demo"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "sample"
    subprocess.run([sys.executable, DEMO / "make_sample.py", folder], check=True)
    return [read_examples(folder / name, "spans") for name in ("train.json", "dev.json")]


def test_the_script_writes_short_paragraphs_for_training_and_dev(sample):
    train, dev = sample
    assert (len(train), len(dev)) == (2000, 300)
    assert all(40 <= len(example.context.split()) <= 70 for example in train + dev)


def test_dev_and_story_names_are_not_in_the_training_set(sample):
    train, dev = sample
    seen = set(re.findall(r"\w+", " ".join(example.context for example in train)))
    texts = [(DEMO / "story.txt").read_text(), *(example.context for example in dev)]
    assert not seen & set(re.findall(r"(?<=[a-z,] )[A-Z]\w+", " ".join(texts)))


def test_every_offset_is_right_and_lies_in_a_sentence_about_the_person_asked_for():
    for article in make_sample(50, seed=1)["data"]:
        [paragraph] = article["paragraphs"]
        context = paragraph["context"]
        for qa in paragraph["qas"]:
            [answer] = qa["answers"]
            start = answer["answer_start"]
            [person] = [name for name in article["title"].split(" and ") if name in qa["question"]]
            assert context.startswith(answer["text"], start)
            assert person in context[context.rfind(".", 0, start) + 1 : context.index(".", start)]


def test_a_seed_repeats_a_sample():
    assert make_sample(3, seed=1) == make_sample(3, seed=1) != make_sample(3, seed=2)


def test_unanswerable_questions_are_added_on_request(tmp_path):
    path = tmp_path / "v2.json"
    path.write_text(json.dumps(make_sample(10, seed=1, unanswerable=True)))
    examples = read_examples(path, "spans")
    answerable = {example.question for example in examples if example.answers}
    unanswerable = {example.question for example in examples if not example.answers}
    assert (len(answerable), len(unanswerable), answerable & unanswerable) == (50, 20, set())

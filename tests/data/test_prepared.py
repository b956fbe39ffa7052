import json
import shutil

import numpy as np
import pytest

from demo.make_sample import make_sample
from qanet_tf.config.errors import UserError
from qanet_tf.config.settings import DataSettings
from qanet_tf.data.prepared import Prepared, Sources
from tests.support import assert_refused


def cached(train_file, **settings):
    return Prepared.cached(Sources.find(DataSettings(train_file=(train_file,), **{"vectors": "none"} | settings)))


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("QANET_CACHE", str(tmp_path / "cache"))
    return lambda: sorted((tmp_path / "cache" / "prepared").iterdir())


def test_the_cache_is_keyed_by_content_and_settings(sample, tmp_path, entries):
    copy = shutil.copyfile(sample / "dev.json", tmp_path / "copy.json")
    cached(sample / "dev.json")
    cached(copy)
    assert len(entries()) == 1
    assert cached(copy, max_vectors=3).table.size == 4
    copy.write_text(copy.read_text().replace("born", "horn"))
    assert "horn" in cached(copy).train.words
    assert len(entries()) == 3


@pytest.mark.parametrize("name", ["train.npz", "words/rows.npy", "words/words.json", "prepared.json"])
def test_a_damaged_cache_is_rebuilt(sample, entries, name):
    clean = cached(sample / "dev.json")
    path = entries()[0] / name
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2] + b"\xff\xff" + content[len(content) // 2 + 2 :])
    np.testing.assert_array_equal(cached(sample / "dev.json").train.ids, clean.train.ids)
    assert Prepared.load(entries()[0]).table.words == clean.table.words


def test_only_a_large_file_has_whole_articles_set_aside(sample, tmp_path):
    assert len(cached(sample / "train.json").held_out) == 0
    rows = [
        {"title": f"t{n // 100}", "question": "Which?", "context": f"w{n // 100}", "answer": "w"} for n in range(21_000)
    ]
    (tmp_path / "large.json").write_text(json.dumps(rows))
    data = cached(tmp_path / "large.json")
    assert (len(data.train), len(data.held_out)) == (20_000, 1000)
    assert set(data.train.words) & set(data.held_out.words) == {"Which", "?"}


def test_a_word_that_training_never_saw_keeps_its_vector(tmp_path):
    (tmp_path / "train.json").write_text(json.dumps(make_sample(3, 0)))
    (tmp_path / "vectors.txt").write_text("born 1 0\nplatypus 0 1\n")
    table = cached(tmp_path / "train.json", vectors=str(tmp_path / "vectors.txt")).table
    assert table.vectors(table.lookup(["Platypus"])).tolist() == [[0, 1]]


def test_a_question_with_no_visible_text_is_named_or_skipped(tmp_path):
    rows = [
        {"id": key, "question": text, "context": "a b", "answer": "a"} for key, text in (("x", "?"), ("y", "\u200b"))
    ]
    (tmp_path / "train.json").write_text(json.dumps(rows))
    with pytest.raises(UserError, match="question y"):
        cached(tmp_path / "train.json")
    assert len(cached(tmp_path / "train.json", skip_bad_examples=True).train) == 1


def test_prepare_leaves_a_used_folder_alone(qanet, sample):
    assert_refused(
        qanet("prepare", f"--train_file={sample}/dev.json", "--vectors=none", f"--out_dir={sample}"), "exists"
    )

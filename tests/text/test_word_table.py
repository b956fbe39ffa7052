import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.text.word_table import WordTable, quantise

FILES = ["words.json", "rows.npy", "codes.npy", "scales.npy"]


def make_table(row_of, width=5):
    vectors = np.random.default_rng(0).normal(size=(max(row_of.values(), default=0) + 1, width))
    vectors[0] = 0
    return WordTable.from_rows(row_of, *quantise(vectors))


def test_lookup_tries_the_spelling_then_lower_case_then_unknown():
    rows = make_table({"us": 1, "US": 2, "Paris": 3}).lookup(["us", "US", "Us", "Paris", "paris", ""])
    assert rows.dtype == np.int32
    assert rows.tolist() == [1, 2, 1, 3, 0, 0]


@given(st.dictionaries(st.text("aAİΣσς", max_size=2), st.integers(1, 3)))
def test_dropping_redundant_spellings_changes_no_lookup(row_of):
    table = make_table(row_of)
    assert table.lookup(list(row_of)).tolist() == list(row_of.values())
    assert all(word == word.lower() or row_of.get(word.lower()) != row_of[word] for word in table.words)


def test_vectors_are_within_half_a_step_at_any_magnitude():
    exact = np.random.default_rng(0).normal(size=(4, 50)) * np.array([[0], [1e-8], [1], [1e8]])
    rows = np.array([[3, 0], [1, 2]])
    vectors = WordTable.from_rows({}, *quantise(exact)).vectors(rows)
    assert vectors.dtype == np.float32
    assert np.all(np.abs(vectors - exact[rows]) <= np.abs(exact[rows]).max(-1, keepdims=True) / 253.9)


@pytest.mark.parametrize("width", [0, 5])
@pytest.mark.parametrize("words", [[], ["a\nb", "\0", "", " ", "🙂", "\ud800", '"\\']])
def test_a_table_survives_saving_even_over_itself(tmp_path, words, width):
    table = make_table({word: row for row, word in enumerate(words, 1)}, width)
    table.save(tmp_path / "table")
    WordTable.load(tmp_path / "table").save(tmp_path / "table")
    loaded = WordTable.load(tmp_path / "table")
    assert (loaded.words, loaded.size, loaded.width) == (words, len(words) + 1, width)
    np.testing.assert_array_equal(loaded.vectors(loaded.lookup(words)), table.vectors(table.rows))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "header", "pickle", "foreign"])
def test_a_damaged_table_is_refused(tmp_path, name, damage):
    make_table({"a": 1, "b": 2}).save(tmp_path)
    make_table({"a": 1}).save(tmp_path / "other")
    path = tmp_path / name
    content = path.read_bytes()
    path.unlink()
    if damage == "pickle":
        with path.open("wb") as file:
            np.save(file, np.array([{}, {}]))
    elif damage != "missing":
        foreign = (tmp_path / "other" / name).read_bytes()
        header = content.replace(b"}", b"(").replace(b"]", b"(")
        path.write_bytes({"empty": b"", "cut": content[:-2], "header": header, "foreign": foreign}[damage])
    with pytest.raises((ValueError, OSError)):
        WordTable.load(tmp_path)

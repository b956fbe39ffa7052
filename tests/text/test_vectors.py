import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from qanet_tf.config.errors import UserError
from qanet_tf.text.vectors import build_word_table, check_vectors, vector_files

WORDS = ["route 66", "the", ". . .", "1\xa01/2", "\x85", "a\u2028b", "at name@domain.com", "#", "7", "The", "é"]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 4)).round(4)
CLEAN = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, VECTORS, strict=True)).encode()
MANY = b"".join(b"w%d %d 0.5\n" % (i, i) for i in range(5000))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write(folder, content, name="v.txt"):
    (folder / name).write_bytes(content)
    return str(folder / name)


GOOD = {
    "plain.txt": CLEAN,
    "header.vec": b"11 4\n" + CLEAN.replace(b"\n", b" \n"),
    "windows.txt": b"\xef\xbb\xbf11 4\r\n" + CLEAN.replace(b"\n", b"\r\n"),
    "no-last-newline.txt": CLEAN[:-1],
    "blank-lines.txt": b"\n" + CLEAN + b"\n\n",
    "duplicate.txt": CLEAN + b"the 9 9 9 9\n",
    "v.txt.gz": gzip.compress(CLEAN),
    "v.zip": zipped({"a/": "", "README.txt": "hello", "__MACOSX/._v.txt": "x", "meta.json": "{}", "a/v.txt": CLEAN}),
}


@pytest.mark.parametrize("name", GOOD)
def test_every_dialect_gives_the_same_table(tmp_path, name):
    source = write(tmp_path, GOOD[name], name)
    check_vectors(source)
    table = build_word_table(source, {}, 100)
    assert (table.words, table.size, table.width) == (WORDS, len(WORDS) + 1, 4)
    np.testing.assert_allclose(table.vectors(table.lookup([*WORDS, "?"])), [*VECTORS, [0] * 4], atol=0.01)
    assert vector_files(source) == [tmp_path / name]


def test_past_the_cap_only_what_training_looks_up_is_kept(tmp_path):
    source = write(tmp_path, b"a 1\na 0\nb 2\nc 3\nus 4\nUS 5\nparis 6\nparis 0\nRome 7\n")
    table = build_word_table(source, {"US": 1, "Paris": 1, "rome": 1}, 2)
    assert table.words == ["a", "b", "US", "paris"]
    np.testing.assert_allclose(table.vectors(table.rows)[:, 0], [1, 2, 5, 6], rtol=1e-6)


@pytest.mark.parametrize("cap", [0, 4096, 5000])
def test_rows_stay_with_their_words_across_chunks(tmp_path, cap):
    table = build_word_table(write(tmp_path, MANY), {}, cap)
    assert (table.size, table.width) == (cap + 1, 2)
    vectors = table.vectors(table.lookup([f"w{i}" for i in range(cap)]))
    np.testing.assert_allclose(vectors[:, 0], np.arange(cap), rtol=1e-6)


BAD = {
    "cut.txt": (MANY + b"last 0.1", "line 5001.*truncated"),
    "cut-number.txt": (MANY + b"last 0.1 -", "line 5001.*truncated"),
    "cut-word.txt": (MANY + "é".encode()[:1], "line 5001.*truncated"),
    "short.vec": (b"5001 2\n" + MANY, "line 5001.*5000 of.*5001.*truncated"),
    "cut.gz": (gzip.compress(MANY)[:-100], r"line \d+.*truncated"),
    "cut.zip": (zipped({"v.txt": MANY})[:-100], "truncated"),
    "headless.zip": (zipped({"v.txt": MANY})[10:], "damaged"),
    "two.zip": (zipped({"50d.txt": MANY, "100d.txt": MANY}), "50d.txt.*100d.txt"),
    "wide.txt": (b"a 0.1 0.2\nb 0.1 0.2 0.3\nc 0.1 0.2\n", "line 2: expected 2 .* found 3"),
    "nan.txt": (b"a 1 2\nb nan 2\nc 1 2\n", "line 2.*'b'.*finite"),
    "overflow.txt": (b"a 1 2\nb 1e99 2\n", "line 2.*finite"),
    "letters.txt": (b"a 1 2\nb x 2\nc 1 2\n", "line 2.*finite"),
    "word2vec.bin": (b"1 4\nthe " + VECTORS[0].astype("<f4").tobytes() + b"\n", "binary"),
    "zeros.bin": (b"1 4\nthe " + bytes(16) + b"\n", "binary"),
    "prose.txt": (b"not vectors at all\n", "line 1"),
    "endless.txt": (b"x" * 2**21, "line 1: longer than"),
    "empty.txt": (b"", "empty"),
    "header-only.txt": (b"0 300\n", "no vectors"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_one_line_with_the_place_and_the_cause(tmp_path, name):
    content, message = BAD[name]
    source = write(tmp_path, content, name)
    with pytest.raises(UserError, match=f"^[^\n]*{name}.*{message}.*$"):
        build_word_table(source, {}, 10)
    if len(content) < 100:
        with pytest.raises(UserError, match=message):
            check_vectors(source)


def test_none_keeps_repeated_words_in_lower_case_by_frequency():
    counts = {"once": 1, "Cat": 1, "cat": 1, "the": 5, "Dog": 3}
    check_vectors("none")
    assert vector_files("none") == []
    assert build_word_table("none", counts, 100).words == ["the", "dog", "cat"]
    table = build_word_table("none", counts, 2)
    assert (table.size, table.width, table.lookup(["DOG", "cat"]).tolist()) == (3, 0, [2, 0])


@pytest.fixture
def pipeline(tmp_path):
    """A pipeline laid out as a package, whose rows are not in the order of its words. "agent" is a spaCy symbol."""
    from spacy.vectors import Vectors
    from spacy.vocab import Vocab

    vocab = Vocab()
    vocab.vectors = Vectors(strings=vocab.strings, data=VECTORS[:4].astype(np.float32))
    for word, row in {"the": 3, "agent": 1, "The": 3, "rare": 0, "Rarer": 2, "rarer": 2}.items():
        vocab.vectors.add(vocab.strings.add(word), row=row)
    folder = tmp_path / "xx_tiny" / "xx_tiny-1.0"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").write_text("raise RuntimeError('the package must not run')")
    vocab.to_disk(folder / "vocab")
    return folder


def test_a_pipeline_is_capped_in_the_order_of_its_words(pipeline, monkeypatch):
    monkeypatch.syspath_prepend(pipeline.parents[1])
    for source in str(pipeline), str(pipeline.parent), "xx_tiny":
        check_vectors(source)
        table = build_word_table(source, {"RARER": 1}, 2)
        assert table.words == ["the", "agent", "rarer"]
        np.testing.assert_allclose(table.vectors(table.rows), VECTORS[[3, 1, 2]], atol=0.01)
        assert all(path.is_file() and path.parent == pipeline / "vocab" for path in vector_files(source))


def test_a_pipeline_without_word_vectors_is_refused(pipeline):
    from spacy.vocab import Vocab

    (pipeline / "vocab" / "vectors.cfg").write_text(json.dumps({"mode": "floret"}))
    with pytest.raises(UserError, match="floret vectors"):
        check_vectors(str(pipeline))
    Vocab().to_disk(pipeline / "vocab")
    with pytest.raises(UserError, match="no word vectors"):
        check_vectors(str(pipeline))


@pytest.mark.parametrize("name", ["vectors", "key2row", "strings.json"])
def test_a_truncated_pipeline_is_named_as_such(pipeline, name):
    path = pipeline / "vocab" / name
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(UserError, match="is truncated or damaged"):
        build_word_table(str(pipeline), {}, 10)


@pytest.mark.parametrize("source", ["absent/glove.txt", "xx_not_installed", "", "json"])
def test_a_source_that_is_not_there_is_refused(source):
    with pytest.raises(UserError, match=r"no such file|not a spaCy pipeline"):
        check_vectors(source)


def test_importing_needs_nothing_but_numpy():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['spacy', 'srsly', 'pooch', 'requests', 'tqdm', 'tensorflow']));"
        "import qanet_tf.text.vectors, qanet_tf.storage.downloads"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

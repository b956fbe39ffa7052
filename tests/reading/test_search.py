"""Search and `qanet ask PATH`, with the bundled reader."""

import io
import itertools
import json
import math
import pickle
import sys

import pytest

from qanet_tf import Answer, Documents, Reader
from qanet_tf.reading.bm25 import Bm25
from tests.documents import docx, paragraph, pdf
from tests.support import assert_refused

MILL, BRIDGE = "The mill was built by Ada Finch in 1820.", "The bridge was designed by Edric Fallowmere in 1901."
BELL, FERRY = "The bell was cast in Tressany in 1744.", "The ferry sank near Quillhaven in 1932."
WHO = "Who built the mill?"


@pytest.fixture(scope="module")
def reader():
    return Reader.load(abstain=False)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.md").write_text(f"# Buildings\n\nIt rained.\n{MILL.replace('Ada Finch', '**Ada Finch**')}\n")
    (tmp_path / "b.pdf").write_bytes(pdf(["Contents"], [BRIDGE]))
    (tmp_path / "c.docx").write_bytes(docx(paragraph(BELL)))
    (tmp_path / "d.txt").write_text(f"\n\n{FERRY}\n")
    return tmp_path


def test_bm25_equals_its_formula():
    index = Bm25(["mill mill river", "The mills", "river bridge ferry bell"])
    idf = math.log(1 + (3 - 2 + 0.5) / (2 + 0.5))
    scores = [idf * tf * 2.2 / (tf + 1.2 * (0.25 + 0.75 * length / (8 / 3))) for tf, length in ((2, 3), (1, 1))]
    assert index.search(index.terms("Which mill?"), 5) == pytest.approx(dict(enumerate(scores)))
    assert index.idf("mill") == pytest.approx(idf)


def test_terms_ignore_accents_and_part_text_without_spaces():
    assert Bm25([]).terms("Café cafe\u0301 水车 \ud800") == ["cafe", "cafe", "水", "车"]


def test_hits_in_texts_are_ranked_distinct_slices(reader):
    texts = ["", BRIDGE, f"It rained. {MILL}", BELL, "Ada Finch built the mill, people say."]
    hits = reader.search(WHO, iter(texts), k=4)
    best = hits[0]
    assert isinstance(best, Answer)
    assert (best.text, best.file, best.line, best.page) == ("Ada Finch", None, None, None)
    assert len({hit.text for hit in hits}) == len(hits) == 4
    assert all(texts[hit.document][hit.start : hit.end] == hit.text and hit.text in hit.sentence for hit in hits)
    assert all(1 >= a.score >= b.score >= 0 for a, b in itertools.pairwise(hits))
    assert reader.search(WHO, texts, k=1) == [best]


def test_the_right_passage_is_found_among_many_and_copies_change_nothing(reader):
    others = [f"The barn number {number} was built by Farmer Brook." for number in range(300)]
    (hit,) = reader.search(WHO, [*others, MILL], k=1)
    assert (hit.text, hit.document, hit.sentence) == ("Ada Finch", 300, MILL)
    assert reader.search(WHO, [*others, MILL, MILL, *others], k=1) == [hit]


def test_a_passage_that_shares_no_word_is_still_read_among_few(reader):
    assert "1820" in [hit.text for hit in reader.search("When?", ["It is red.", MILL])]


def test_no_hit_is_an_empty_list(reader):
    assert reader.search(WHO, []) == reader.search(WHO, [" "]) == reader.search(" ", [MILL]) == []
    assert Reader.load(abstain=True, threshold=0).search(WHO, [BELL]) == []


def test_wrong_arguments_are_named(reader, folder):
    for documents in (str(folder), folder, [folder], {"a": MILL}):
        with pytest.raises(TypeError, match=r"Documents\.load"):
            reader.search(WHO, documents)
    with pytest.raises(ValueError, match="k=0"):
        reader.search(WHO, [MILL], k=0)
    with pytest.raises(ValueError, match="needs the path"):
        Documents.load("")


def test_a_hit_in_a_file_says_where_it_is_also_after_pickling(reader, folder):
    documents = pickle.loads(pickle.dumps(Documents.load(folder)))
    expected = {
        WHO: ("Ada Finch", MILL, "a.md", 4, None),
        "Who designed the bridge?": ("Edric Fallowmere", BRIDGE, "b.pdf", None, 2),
        "Where was the bell cast?": ("Tressany", BELL, "c.docx", None, None),
        "When did the ferry sink?": ("1932", FERRY, "d.txt", 3, None),
    }
    for question, (text, sentence, name, line, page) in expected.items():
        hit = reader.search(question, documents)[0]
        assert (hit.text, hit.sentence, hit.file, hit.line, hit.page) == (
            text,
            sentence,
            f"{folder}/{name}",
            line,
            page,
        )
        assert documents[hit.document].text[hit.start : hit.end] == text


def test_ask_prints_hits_as_json(qanet, folder):
    code, out, err = qanet("ask", folder, f"--question={WHO}", "--json", "--top_k=2")
    best, _ = json.loads(out)
    assert (code, err) == (0, "")
    assert best == {
        **{"answer": "Ada Finch", "start": 44, "end": 53, "score": best["score"], "document": 0},
        **{"sentence": MILL, "file": f"{folder}/a.md", "line": 4, "page": None},
    }


def test_ask_takes_one_question_after_another_from_every_context_file(qanet, folder, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{WHO}\nWhen did the ferry sink?\n".encode())))
    files = f"--context_file={folder}/a.md", f"--context_file={folder}/d.txt"
    assert qanet("ask", *files) == (0, "Ada Finch\n1932\n", "")


def test_a_terminal_shows_the_place_and_the_sentence(qanet, folder, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", "1")
    (folder / "a.md").rename(folder / "a\x1b.md")
    assert qanet("ask", f"--question={WHO}", folder)[1].startswith(
        f"{folder}/a .md:4: The mill was built by [Ada Finch] in 1820.  ("
    )
    assert qanet("ask", "--question=Who designed the bridge?", f"--context_file={folder}/b.pdf")[1].startswith(
        f"{folder}/b.pdf, page 2: The bridge was designed by [Edric Fallowmere] in 1901.  ("
    )


def test_ask_says_when_there_is_no_hit(qanet, folder):
    flags = "ask", "--question=Who won the cup?", "--abstain", "--threshold=0", folder
    assert qanet(*flags) == (0, "\n", "The documents seem to hold no answer.\n")
    assert qanet(*flags, "--json")[1] == "[]\n"


def test_ask_names_a_wrong_path(qanet, folder):
    assert_refused(qanet("ask", "--question=Who", "built", folder), "built: no such file", "Quote")
    assert_refused(qanet("ask", "--question=Who?", "--context=a", folder), "not both")
    assert_refused(qanet("ask", "--question=Who?", ""), "empty")

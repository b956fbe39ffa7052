import gzip
import os
import re

import pytest

from qanet_tf.config.errors import UserError
from qanet_tf.formats.documents import file, folders, word
from qanet_tf.formats.documents.folders import read_documents
from tests.documents import docx, paragraph, pdf

LAID_OUT = """Opening hours

The mill opens early on market days, says the miller.

- Bring sacks
- Pay cash

Grain\tPrice
Barley\tSeven

1. First
2. Second"""
HTML = """<!DOCTYPE html>
<html><head><style>p { color: red }</style>
<script>
let hidden = "<p>never</p>";
</script></head><body><nav>Home</nav>
<h1>Opening <em>hours</em><a class="headerlink" href="#">¶</a></h1>
<!-- a comment
of two lines -->
<P>The <TT
CLASS="x"
>mill</TT
> opens ear&shy;ly
on market days, says the&nbsp;miller.<span hidden>never</span><span style="display: none">never</span>
<ul><li><p>Bring sacks</p>
<li>Pay cash</ul>
<table><tr><th>Grain<th>Price
<tr><td><p>Barley</p>
<td><p>Seven</p></table>
<ol><li>First
<li>Second</ol>"""
MARKDOWN = """Opening *hours*
===

<!-- a comment
of two lines -->
The `mill
opens` early
on [market][m] days, says the <b>miller</b>.

[m]: https://example.org/never

* Bring sacks

* Pay cash

| Grain | Price |
| --- | --- |
| Barley | **Seven** |

<script>never()</script>

1. First
1. Second
"""
RST = """===============
Opening *hours*
===============

.. index::
   single: never

.. a comment
   of two lines

The :term:`mill <never>` opens `early
<https://example.org/never>`_
on market days, says |who|.

.. |who| replace:: the miller

* Bring sacks
* Pay cash

+--------+-------+
| Grain  | Price |
+========+=======+
| Barley | Seven |
+--------+-------+

#. First
#. Second
"""


@pytest.fixture
def read(tmp_path):
    def read(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        (document,), faults = read_documents([tmp_path / name])
        assert not faults
        return document

    return read


def assert_lines_are_the_sources(document, source):
    for word_found in re.finditer(r"[A-Za-z]{4,}", document.text):
        if word_found[0] != "early":  # a soft hyphen parts it in the HTML
            assert word_found[0] in source.split("\n")[document.lines.at(word_found.start()) - 1].replace(
                "who", "miller"
            )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "source"), [("a.txt", LAID_OUT), ("a.HTM", HTML), ("a.md", MARKDOWN), ("a.rst", RST), ("a.rst.txt", RST)]
)
def test_each_format_gives_the_same_text_at_the_lines_of_its_file(read, name, source, line_end):
    document = read(name, source.replace("\n", line_end).encode("utf-8-sig"))
    assert document.text.replace("\r", "") == LAID_OUT
    assert_lines_are_the_sources(document, source)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.html", "<p>Type\n<pre>\nfirst line\n  second <b>bold</b>\nthird</pre>after"),
        ("a.md", "Type\n\n```sh\nfirst line\n  second bold\nthird\n```\nafter"),
        ("a.md", "Type\n\n    first line\n      second bold\n    third\n\nafter"),
        ("a.rst", "Type\n\n.. code-block:: sh\n   :linenos:\n\n   first line\n     second bold\n   third\n\nafter"),
    ],
)
def test_code_keeps_its_lines(read, name, source):
    document = read(name, source)
    assert document.text == "Type\n\nfirst line\nsecond bold\nthird\n\nafter"
    assert_lines_are_the_sources(document, source)


def test_fields_stay_on_their_own_lines(read):
    source = "---\ntitle: Mill\ndraft: true\n---\n**Owner:** Ada Finch\n**Built in:** 1820\n"
    assert read("a.md", source).text == "title: Mill\ndraft: true\n\nOwner: Ada Finch\nBuilt in: 1820"
    assert read("a.rst", ":Owner: Ada Finch\n:Built in: 1820\n").text == "Owner\tAda Finch\nBuilt in\t1820"


def test_a_tag_that_is_never_closed_hides_nothing(read):
    assert read("a.md", "A <style> for List<T>,<br><i>too</i>.\n\nEnd").text == "A <style> for List<T>,\ntoo.\n\nEnd"
    assert read("a.xhtml", '<head><title/><script src="a.js"/></head><p>End</p>').text == "End"


def test_rst_takes_a_very_long_line(read):
    assert read("a.rst", "word " * 3000).text.split() == ["word"] * 3000


def test_empty_cells_keep_their_columns(read):
    assert read("a.html", "<table><tr><td>a<td><td>c<tr><td><td>e<td></table>end").text == "a\t\tc\n\te\n\nend"


def test_html_is_decoded_as_a_browser_would(read):
    assert read("a.html", "<meta charset=koi8-r><p>мельница".encode("koi8-r")).text == "мельница"
    assert {read("a.html", "<p>£5 café".encode(codec)).text for codec in ("utf-8", "cp1252", "utf-16")} == {"£5 café"}


def test_rst_keeps_the_body_of_a_sphinx_directive_and_opens_no_other_file(read, tmp_path):
    (tmp_path / "secret").write_text("never")
    source = f"""
.. function:: grind(sack)
   :noindex:

   Makes :class:`~Flour`.

.. include:: {tmp_path}/secret

.. csv-table::
   :file: {tmp_path}/secret

- .. include:: {tmp_path}/secret
"""
    assert read("a.rst", source).text == "Function: grind(sack)\n\nMakes Flour."


@pytest.mark.parametrize("name", ["a.pdf", "a.pdf.gz", "download"])
def test_a_pdf_knows_its_pages_and_joins_hyphenated_words(read, name):
    data = pdf(["Hours", "The mill opens on mar-", "ket days only."], [], ["Prices"])
    document = read(name, gzip.compress(data) if name.endswith(".gz") else data)
    assert document.text.strip() == "Hours\nThe mill opens on market\ndays only.\n\n\n\nPrices"
    assert [document.pages.at(document.text.index(each)) for each in ("Hours", "only", "Prices")] == [1, 1, 3]
    assert document.lines.at(0) is None


def test_a_mostly_scanned_pdf_is_read_with_a_warning(read, caplog):
    assert read("a.pdf", pdf(["Cover"], None, None)).text.strip() == "Cover"
    assert "a.pdf: 2 of 3 pages seem scanned" in caplog.text


def test_word_keeps_headings_and_rows_and_drops_deleted_text(read):
    rows = (("Grain", "Price"), ("Barley", "&lt;7"))
    table = "".join(f"<w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in row)}</w:tr>" for row in rows)
    edited = (
        "<w:p><w:del><w:r><w:delText>Closed</w:delText></w:r></w:del><w:ins><w:r><w:t>Open</w:t></w:r></w:ins></w:p>"
    )
    document = read("a.docx", docx(paragraph("Hours", "Heading1"), edited, f"<w:tbl>{table}</w:tbl>"))
    assert document.text == "Hours\n\nOpen\n\nGrain\tPrice\nBarley\t<7"
    assert (document.lines.at(0), document.pages.at(0)) == (None, None)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("locked.pdf", pdf(["Secret"], encrypted=True), "encrypted"),
        ("scan.pdf", pdf(None), "scanned"),
        ("cut.pdf", pdf(["Text"])[:40], "damaged"),
        ("cut.docx", docx(paragraph("Text"))[:-30], "damaged"),
        ("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(99), "encrypted"),
        ("cut.md.gz", gzip.compress(b"Some text")[:-9], "damaged"),
        ("latin.txt", "café".encode("cp1252"), "UTF-8"),
        ("old.doc", bytes(99), "Save it as"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_goes_on(tmp_path, caplog, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=f"{name}.*{cause}"):
        read_documents([tmp_path / name])
    (tmp_path / "z.txt").write_text("Fine.")
    documents, (fault,) = read_documents([tmp_path])
    assert [document.text for document in documents] == ["Fine."]
    assert re.search(f"{name}.*{cause}", fault)
    assert fault in caplog.text


def test_a_folder_gives_each_visible_text_file_once(tmp_path):
    root = tmp_path / "root"
    for name in ("root/b.txt", "root/next.js/README", "root/.git/HEAD", "root/.env", "root/~$a.docx", "root/app.js"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Text.")
    (tmp_path / "beside.txt").write_text("Text.")
    (tmp_path / "linked.txt").write_text("Text.")
    (root / "photo.png").write_bytes(b"\x89PNG\0\0")
    (root / "archive.tar.gz").write_bytes(gzip.compress(bytes(512)))
    os.mkfifo(root / "pipe")
    for link, target in {"a.txt": "b.txt", "c.txt": "../linked.txt", "next.js/loop": "..", "up": ".."}.items():
        (root / link).symlink_to(target)
    documents, faults = read_documents([root, root / "b.txt"])
    assert [document.file for document in documents] == [f"{root}/{x}" for x in ("b.txt", "next.js/README", "c.txt")]
    assert not faults


def test_a_broken_link_is_named_without_control_characters(tmp_path):
    (tmp_path / "a.txt").write_text("Text.")
    (tmp_path / "self\x1b[2J").symlink_to("self\x1b[2J")
    _, (fault,) = read_documents([tmp_path])
    assert fault.startswith(f"{tmp_path}/self [2J: ")


def test_a_missing_path_and_a_folder_without_text_are_errors(tmp_path):
    (tmp_path / "blank.txt").write_text(" \n")
    with pytest.raises(UserError, match="no text to read"):
        read_documents([tmp_path])
    with pytest.raises(UserError, match="absent: No such file"):
        read_documents([tmp_path, tmp_path / "absent"])


def test_a_file_past_its_limit_is_refused(read, monkeypatch):
    monkeypatch.setitem(file.MAX_BYTES, "Markdown", 1000)
    monkeypatch.setattr(word, "MAX_XML_BYTES", 1000)
    assert len(read("a.md", "x" * 1000).text) == 1000
    large = {"a.md": "x" * 1001, "a.md.gz": gzip.compress(b"x" * 1001), "a.docx": docx(paragraph("x" * 1001))}
    for name, data in large.items():
        with pytest.raises(UserError, match=f"{name}.*over the limit"):
            read(name, data)


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_TOTAL_BYTES"])
def test_a_folder_past_a_limit_is_refused_before_any_file_is_read(tmp_path, monkeypatch, limit):
    for name in "abc":
        (tmp_path / name).write_text("x")
    monkeypatch.setattr(folders, limit, 2)
    monkeypatch.delattr(folders, "read_document")
    with pytest.raises(UserError, match="limit"):
        read_documents([tmp_path])

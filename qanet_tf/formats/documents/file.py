"""One file as a document: which format it has, and its text. A format's library is imported when it is first met."""

import codecs
import gzip
import re
import zlib
from pathlib import Path
from typing import Literal

from qanet_tf.config.errors import UserError
from qanet_tf.formats.contents import decode, read_bytes
from qanet_tf.formats.documents.document import Document

Format = Literal["plain text", "Markdown", "reStructuredText", "HTML", "PDF", "Word", "unsupported", "binary"]

# Unpacked. The slower a format is to parse, the lower its limit.
MAX_BYTES: dict[Format, int] = {
    "plain text": 256 << 20,
    "PDF": 256 << 20,
    "Word": 256 << 20,
    "HTML": 32 << 20,
    "Markdown": 16 << 20,
    "reStructuredText": 4 << 20,
}
_ENDINGS: dict[Format, tuple[str, ...]] = {
    "Markdown": (".md", ".markdown", ".mdown", ".mkd"),
    "reStructuredText": (".rst", ".rest", ".rst.txt"),  # Sphinx publishes its sources as the last
    "HTML": (".html", ".htm", ".xhtml"),
    "PDF": (".pdf",),
    "Word": (".docx", ".docm"),
    "unsupported": (".doc", ".rtf", ".odt", ".pages", ".epub", ".ppt", ".pptx", ".odp", ".xls", ".xlsx", ".ods"),
}
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)\b", re.IGNORECASE)
_HEAD_BYTES = 8192


def format_of(path: Path) -> Format:
    """By its name, less any .gz, or else by its first bytes."""
    name = path.name.lower().removesuffix(".gz")
    for kind, endings in _ENDINGS.items():
        if name.endswith(endings):
            return kind
    head = _peek(path, 0, _HEAD_BYTES)
    if head.startswith(b"%PDF-"):
        return "PDF"
    if _HTML_START.match(head) and not name.endswith(".txt"):
        return "HTML"
    is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # text, which `decode` has a message for
    return "binary" if b"\0" in head and not is_utf16 else "plain text"


def read_document(path: Path, kind: Format) -> Document:
    if kind not in MAX_BYTES:
        raise UserError(f"{path}: this kind of file cannot be read. Save it as text, HTML, PDF or .docx.")
    if _peek(path, MAX_BYTES[kind], 1):
        raise UserError(f"{path}: it is over the limit of {MAX_BYTES[kind] >> 20} MiB for {kind}. Split the file.")
    data = read_bytes(path)
    try:
        return _convert(path, data, kind)
    except (UserError, ImportError):
        raise
    except Exception as error:  # on a damaged file, a parser may raise anything
        cause = str(error).rstrip(".") or type(error).__name__
        raise UserError(f"{path}: the file is damaged, or is not {kind} ({cause}). Save or copy it again.") from error


def _convert(path: Path, data: bytes, kind: Format) -> Document:
    file = str(path)
    match kind:
        case "Markdown":
            from qanet_tf.formats.documents.markdown import read_markdown

            return read_markdown(file, decode(path, data))
        case "reStructuredText":
            from qanet_tf.formats.documents.rst import read_rst

            return read_rst(file, decode(path, data))
        case "HTML":
            from qanet_tf.formats.documents.html import read_html

            return read_html(file, data)
        case "PDF":
            from qanet_tf.formats.documents.pdf import read_pdf

            return read_pdf(file, data)
        case "Word":
            from qanet_tf.formats.documents.word import read_word

            return read_word(file, data)
    return Document.of_plain_text(decode(path, data), file)


def _peek(path: Path, start: int, size: int) -> bytes:
    """Some unpacked bytes. None of a pipe, which can be read only once, or of a file whose fault reading will name."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as stored:
            stream = gzip.GzipFile(fileobj=stored) if stored.peek(2).startswith(b"\x1f\x8b") else stored
            stream.seek(start)
            return stream.read(size)
    except (OSError, EOFError, zlib.error):
        return b""

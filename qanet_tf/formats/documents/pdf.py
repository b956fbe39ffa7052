"""PDF: the text of each page, in its printed lines."""

import itertools
import logging
import re
import threading
import unicodedata
from contextlib import closing

import pypdfium2

from qanet_tf.config.errors import UserError
from qanet_tf.formats.documents.document import Document, Numbering
from qanet_tf.formats.printable import one_line
from qanet_tf.text.visible import is_blank

log = logging.getLogger(__name__)

_PDFIUM = threading.Lock()  # it is not thread-safe, even between documents
_STAMP = 100  # characters; a scanner may add a line of real text to a picture of a page
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
# PDFium joins two lines that a hyphen parts, and leaves U+FFFE between them.
_HYPHENATED = re.compile(r"\ufffe([^\s\ufffe]*)[ \n]?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_OCR = "Add text to it with OCR, for example with ocrmypdf."


def read_pdf(file: str, data: bytes) -> Document:
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            pages = [_read_page(page) for page in pdf]
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise UserError(f"{file}: the PDF is encrypted. Save a copy without its password.") from None
        raise
    texts = [f"{text}\n\n" for text, _ in pages]
    if all(map(is_blank, texts)):
        raise UserError(f"{file}: the PDF holds no text, so it may be scanned. {_OCR}")
    if (scanned := sum(is_picture for _, is_picture in pages)) >= len(pages) / 2:
        log.warning("%s: %d of %d pages seem scanned, and are not read. %s", one_line(file), scanned, len(pages), _OCR)
    starts = [0, *itertools.accumulate(map(len, texts[:-1]))]
    return Document("".join(texts), file, pages=Numbering(starts, range(1, len(pages) + 1)))


def _read_page(page: pypdfium2.PdfPage) -> tuple[str, bool]:
    """Its text, and whether it is a picture with next to none."""
    with closing(page):
        text = page.get_textpage().get_text_range().replace("\r\n", "\n")
        is_picture = len(text) < _STAMP and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    return _HYPHENATED.sub(_rejoin, text), is_picture


def _rejoin(match: re.Match[str]) -> str:
    """The end of a hyphenated word, with the line break after it. "COVID-19" and "non-English" keep their hyphens."""
    return ("" if match[1][:1].islower() else "-") + match[1] + "\n"

"""Word's .docx, by way of HTML. It has no lines, and pages only once Word has laid it out."""

import io
import zipfile

import mammoth

from qanet_tf.config.errors import UserError
from qanet_tf.formats.documents.document import Document
from qanet_tf.formats.documents.html import read_html

MAX_XML_BYTES = 32 << 20
_OLE = b"\xd0\xcf\x11\xe0"  # how an encrypted document starts, and one from before Word 2007
_ATTACHMENTS = ("word/media/", "word/embeddings/", "word/fonts/")  # never unpacked


def read_word(file: str, data: bytes) -> Document:
    if data.startswith(_OLE):
        raise UserError(f"{file}: the document is encrypted, or is an old .doc. Save it as .docx, without a password.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(part.file_size for part in archive.infolist() if not part.filename.startswith(_ATTACHMENTS))
    if size > MAX_XML_BYTES:
        raise UserError(f"{file}: its text and markup are over the limit of {MAX_XML_BYTES >> 20} MiB. Split the file.")
    html = mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda image: [], include_embedded_style_map=False)
    return Document(read_html(file, html.value).text, file)

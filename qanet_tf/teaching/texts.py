"""Text with no questions, as the paragraphs that a writer asks about."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from qanet_tf.config.errors import UserError
from qanet_tf.formats.contents import decode, json_values, read_bytes
from qanet_tf.formats.documents.folders import read_documents
from qanet_tf.formats.examples import Example
from qanet_tf.reading.passages import split_passages
from qanet_tf.text.visible import is_blank


def paragraphs_of(paths: Sequence[Path]) -> list[Example]:
    """Examples with no question: the passages of documents and folders, and the rows of JSON Lines files."""
    rows = [path for path in paths if path.name.removesuffix(".gz").endswith(".jsonl")]
    texts = [titled for path in rows for titled in _titled_rows(path)]
    if others := [path for path in paths if path not in rows]:
        texts += [(Path(document.file or "").stem, document.text) for document in read_documents(others)[0]]
    passages = ((title, text[slice(*span)].strip()) for title, text in texts for span in split_passages(text))
    if not (
        examples := [Example("", "", passage, article=title) for title, passage in passages if not is_blank(passage)]
    ):
        raise UserError("--text_files hold no text to write questions about.")
    return examples


def _titled_rows(path: Path) -> Iterator[tuple[str, str]]:
    for line, row in json_values(path, decode(path, read_bytes(path))):
        if not (isinstance(row, dict) and isinstance(row.get("context"), str)):
            raise UserError(
                f'{path}, line {line}: expected {{"title": …, "context": …}}, with the text as its context.'
            )
        yield str(row.get("title") or ""), row["context"]

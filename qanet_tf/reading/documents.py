"""Documents, cut into passages and indexed once, for any number of questions."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from qanet_tf.config.errors import UserError
from qanet_tf.formats.documents.document import Document
from qanet_tf.formats.documents.folders import progress, read_documents
from qanet_tf.reading.bm25 import Bm25
from qanet_tf.reading.passages import split_passages
from qanet_tf.text.visible import is_blank


class Passage(NamedTuple):
    document: int
    start: int
    end: int


class Documents:
    """A sequence of documents, each with its `text` and its `file`. `skipped` says why any file was left out."""

    def __init__(self, texts: Iterable[str | Document], skipped: Iterable[str] = ()) -> None:
        given = None if isinstance(texts, str | os.PathLike | Mapping) else list(texts)
        if given is None or not all(isinstance(each, str | Document) for each in given):
            raise TypeError("documents must be a list of texts. For files and folders, use Documents.load(path).")
        self._documents = [each if isinstance(each, Document) else Document(each) for each in given]
        self.skipped = list(skipped)
        self.passages = list(self._distinct_passages())
        self.index = Bm25(map(self.indexed_text, progress(self.passages, "Indexing", "passages")))

    @classmethod
    def load(cls, *paths: str | os.PathLike[str]) -> Self:
        """Read files, and the files in folders: plain text, Markdown, reStructuredText, HTML, PDF and Word."""
        if not paths or "" in paths:
            raise UserError("Documents.load needs the path of a file or a folder.")
        return cls(*read_documents([Path(os.path.expanduser(path)) for path in paths]))  # noqa: PTH111 - as for flags

    def __len__(self) -> int:
        return len(self._documents)

    def __getitem__(self, index: int) -> Document:
        return self._documents[index]

    def __iter__(self) -> Iterator[Document]:
        return iter(self._documents)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._documents, self.skipped)

    def text_of(self, passage: Passage) -> str:
        return self._documents[passage.document].text[passage.start : passage.end]

    def indexed_text(self, passage: Passage) -> str:
        """A file's name is often the topic that its passages leave unsaid."""
        name = os.path.basename(self._documents[passage.document].file or "")  # noqa: PTH119 - Path is slow
        return f"{name.partition('.')[0]} {self.text_of(passage)}"

    def _distinct_passages(self) -> Iterator[Passage]:
        """Copies of a file, or of a page's footer, would fill the shortlist with one text."""
        seen = set()
        for index, document in enumerate(self._documents):
            for start, end in split_passages(document.text):
                text = document.text[start:end].strip()
                if text not in seen and not is_blank(text):
                    seen.add(text)
                    yield Passage(index, start, end)

"""Marked-up text as plain text that keeps its layout: a heading, a list item or a table row has a line of its own."""

import re
from array import array

from qanet_tf.formats.documents.document import Document, Numbering

# What can part two pieces of text, weakest first. A wrap is a line break that only the source has.
_WRAP = "\v"
_GAPS = ("", " ", _WRAP, "\n", "\n\n")
_PARAGRAPHS = frozenset(
    {"article", "aside", "blockquote", "details", "fieldset", "figure", "footer", "form", "header", "hr", "main", "p"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "pre", "section", "title", "dl", "ol", "table", "ul"}
)
_LINES = frozenset({"address", "caption", "center", "dd", "div", "dt", "figcaption", "legend", "li", "option"})
_LINES |= {"summary", "tr"}
_CELLS = frozenset({"td", "th"})
_ITEMS = _CELLS | {"li", "dd"}
_WRAP_BEFORE_FIELD = re.compile(rf"{_WRAP}(?=[A-Z][\w-]*(?: [\w-]+){{0,2}}: )")


class TextBuilder:
    """Takes a document's elements, by their HTML names, and the text between them, in reading order."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._size, self._starts, self._lines = 0, array("q"), array("q")
        # What goes before the next text: a gap, and then a list mark or a tab for each cell that has been passed.
        self._gap = self._prefix = ""
        self._item_is_empty = self._row_has_text = self._row_has_cells = False
        self._open_items = self._open_pres = 0
        self._next_numbers: list[int | None] = []  # for each open list; None where it has bullets

    def open(self, tag: str, first_number: int = 1) -> None:
        if tag in _CELLS:
            self._gap = "" if self._row_has_text else self._gap
            self._prefix += "\t" * self._row_has_cells
            self._row_has_cells = True
        elif tag == "br":
            self._widen_gap("\n\n" if self._gap == "\n" and not self._open_items else "\n")
        else:
            self._part(tag)
        if tag in ("ol", "ul"):
            self._next_numbers.append(first_number if tag == "ol" else None)
        elif tag == "li":
            self._prefix = self._next_mark()
        elif tag == "tr":
            self._row_has_text = self._row_has_cells = False
        self._open_pres += tag == "pre"
        if tag in _ITEMS:
            self._open_items, self._item_is_empty = self._open_items + 1, True

    def close(self, tag: str) -> None:
        if tag in _ITEMS:
            self._open_items, self._item_is_empty = self._open_items - 1, False
        if tag in ("li", "tr"):
            self._prefix = ""
        elif tag in ("ol", "ul"):
            self._next_numbers.pop()
        self._open_pres -= tag == "pre"
        self._part(tag)

    def write(self, text: str, line: int) -> None:
        """Text that starts on this line of the source."""
        for more, piece in enumerate(text.split("\n")):
            if more:
                self._widen_gap(("\n\n" if "\n" in self._gap else "\n") if self._open_pres else _WRAP)
            words = piece.strip() if self._open_pres else " ".join(piece.split())
            if piece[:1].isspace():
                self._widen_gap(" ")
            if words:
                self._append(words, line + more)
                self._gap = " " * piece[-1].isspace()

    def document(self, file: str) -> Document:
        # Authors mean "Key: value" lines as lines, even where their markup would run them together.
        text = _WRAP_BEFORE_FIELD.sub("\n", "".join(self._pieces)).replace(_WRAP, " ")
        return Document(text, file, lines=Numbering(self._starts, self._lines))

    def _append(self, words: str, line: int) -> None:
        piece = (self._gap if self._pieces else "") + self._prefix + words
        if not self._lines or line != self._lines[-1]:
            self._starts.append(self._size)
            self._lines.append(line)
        self._pieces.append(piece)
        self._size += len(piece)
        self._prefix, self._item_is_empty, self._row_has_text = "", False, True

    def _part(self, tag: str) -> None:
        """Blank lines part paragraphs, but not those of a list or a table, which belong together."""
        if tag in _PARAGRAPHS or tag in _LINES:
            self._widen_gap("\n\n" if tag in _PARAGRAPHS and not self._open_items else "\n")

    def _widen_gap(self, gap: str) -> None:
        if not self._item_is_empty and _GAPS.index(gap) > _GAPS.index(self._gap):
            self._gap = gap

    def _next_mark(self) -> str:
        number = self._next_numbers[-1] if self._next_numbers else None
        if number is None:
            return "- "
        self._next_numbers[-1] = number + 1
        return f"{number}. "

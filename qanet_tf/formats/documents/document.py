"""The text of one document, and the way back from a character of it to a line or a page of its file."""

import bisect
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, slots=True)
class Numbering:
    """From the character starts[i] on, the text comes from the line, or the page, numbers[i]."""

    starts: Sequence[int] = ()
    numbers: Sequence[int] = ()

    def at(self, offset: int) -> int | None:
        return self.numbers[bisect.bisect(self.starts, offset) - 1] if self.starts else None


@dataclass(frozen=True, slots=True)
class Document:
    text: str = field(repr=False)
    file: str | None = None
    lines: Numbering = field(default=Numbering(), repr=False)
    pages: Numbering = field(default=Numbering(), repr=False)

    @classmethod
    def of_plain_text(cls, text: str, file: str) -> Self:
        starts = array("q", [0])
        starts.extend(map(re.Match.end, _LINE_END.finditer(text)))
        return cls(text, file, lines=Numbering(starts, range(1, len(starts) + 1)))

"""Finding an answer in its paragraph when the file's offset is missing or off, or its spelling is lost."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

Span = tuple[int, int]

_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_NUMBER = re.compile(r"(?:(?<!\w)-)?(?<![0-9])(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?%?")


def locate(answer: str, context: str, stated: int | None) -> Span | None:
    """The occurrence nearest to the stated offset, or without one the first that is a whole word, or the first."""
    if stated is None or stated < 0:
        return min(_occurrences(answer, context), key=lambda span: _cuts_a_word(span, context), default=None)
    if context.startswith(answer, stated):
        return stated, stated + len(answer)
    return min(_occurrences(answer, context), key=lambda span: abs(span[0] - stated), default=None)


def respelled_number(answer: str, context: str) -> str:
    """A number as its paragraph spells it. Data frames and spreadsheets turn 1820 into 1820.0, and 50% into 0.5."""
    if not _PLAIN_NUMBER.fullmatch(number := answer.strip()):
        return answer
    spellings = _NUMBER.findall(context)
    if any(number in (each, each.strip("-%")) for each in spellings):
        return answer
    for spelling in spellings:
        for text in (spelling.rstrip("%"), spelling.strip("-%"), spelling):
            value = Decimal(text.replace(",", "").replace("%", "e-2"))
            if value == Decimal(number):
                return text
    return answer


def _occurrences(answer: str, context: str) -> Iterator[Span]:
    start = context.find(answer)
    if start < 0:
        # Editors and spreadsheets change line breaks, spaces and how accents are composed, in one cell and not another.
        spellings = {answer, unicodedata.normalize("NFC", answer), unicodedata.normalize("NFD", answer)}
        loose = "|".join(r"\s+".join(map(re.escape, each.split())) for each in sorted(spellings))
        yield from (match.span() for match in re.finditer(loose, context))
    while start >= 0:
        yield start, start + len(answer)
        start = context.find(answer, start + 1)


def _cuts_a_word(span: Span, context: str) -> bool:
    return any(0 < edge < len(context) and context[edge - 1 : edge + 1].isalnum() for edge in span)

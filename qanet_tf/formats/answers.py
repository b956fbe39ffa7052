"""Finding an answer in its paragraph when the file's offset is missing or off."""

import re
from collections.abc import Iterator

Span = tuple[int, int]


def locate(answer: str, context: str, stated: int | None) -> Span | None:
    """The occurrence nearest to the stated offset, or without one the first that is a whole word, or the first."""
    if stated is None or stated < 0:
        return min(_occurrences(answer, context), key=lambda span: _cuts_a_word(span, context), default=None)
    if context.startswith(answer, stated):
        return stated, stated + len(answer)
    return min(_occurrences(answer, context), key=lambda span: abs(span[0] - stated), default=None)


def _occurrences(answer: str, context: str) -> Iterator[Span]:
    start = context.find(answer)
    if start < 0:
        # Editors and spreadsheets change line breaks and spaces in one cell and not in the other.
        loose = r"\s+".join(map(re.escape, answer.split()))
        yield from (match.span() for match in re.finditer(loose, context))
    while start >= 0:
        yield start, start + len(answer)
        start = context.find(answer, start + 1)


def _cuts_a_word(span: Span, context: str) -> bool:
    return any(0 < edge < len(context) and context[edge - 1 : edge + 1].isalnum() for edge in span)

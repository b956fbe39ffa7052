"""A long text as passages: about a paragraph each, short enough for one window and long enough to stand alone."""

import re
from collections.abc import Iterator

from qanet_tf.text.sentences import SENTENCE_BREAK

SHORTEST, LONGEST, OVERLAP = 300, 1100, 250  # characters
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n\s*|\r\r\s*")
_HEADING = 100  # characters, at most
# Where to cut a paragraph that is too long, best first. A full stop has no space after it in Chinese.
_CUTS = (re.compile(rf"{SENTENCE_BREAK.pattern}|[。？！]"), re.compile(r"[\n\r]"), re.compile(r"\s"))


def split_passages(text: str) -> Iterator[tuple[int, int]]:
    """Where each passage starts and ends. Together they cover the text."""
    start = 0
    while start < len(text):
        end = following = _paragraphs_end(text, start)
        if end == start:
            end = _cut(text, start + LONGEST // 2, start + LONGEST, last=True)
            # They overlap, so that a sentence or a row near the cut is also read with what leads up to it.
            following = _cut(text, end - OVERLAP, end - 1, last=False)
        yield start, end
        start = following


def _paragraphs_end(text: str, start: int) -> int:
    """The end of the fewest whole paragraphs that make a passage, or `start` if the first is too long."""
    end = paragraph = start
    for gap in _BLANK_LINE.finditer(text, start, start + LONGEST):
        if not _leads_on(text[paragraph : gap.start()].rstrip()):
            end = gap.end()
            if end - start >= SHORTEST:
                return end
        paragraph = gap.end()
    return len(text) if len(text) - start <= LONGEST else end


def _leads_on(paragraph: str) -> bool:
    """Whether it belongs with what follows, as a heading, a "Key: value" line or the opening of a list does."""
    is_short = len(paragraph) <= _HEADING or paragraph.endswith(("===", "---"))
    return paragraph.endswith(":") or (is_short and not paragraph.endswith((".", "。")))


def _cut(text: str, low: int, high: int, *, last: bool) -> int:
    for pattern in _CUTS:
        if cuts := [match.end() for match in pattern.finditer(text, low, high)]:
            return cuts[-1 if last else 0]
    return high if last else low

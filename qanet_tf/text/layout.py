"""Layout: what the white space around a token says. Lines, paragraphs, columns and lists, but no hard wraps."""

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from qanet_tf.text.visible import is_blank

# What lies between two tokens. A hard wrap is a space.
GAPS = ATTACHED, SPACE, COLUMN, LINE, PARAGRAPH = range(5)
# A token's layout is one byte: the gap before it, the gap after it, and whether it is part of a list mark.
_CODES = np.array([(before, after, mark) for mark in (0, 1) for after in GAPS for before in GAPS])
_SHOWN = {ATTACHED: "no space", COLUMN: "a tab or three spaces", LINE: "a line break", PARAGRAPH: "a blank line"}

# Exported models come with this list.
COLUMNS = (
    *(f"{side} the token comes {gap}." for side in ("Before", "After") for gap in _SHOWN.values()),
    "It is part of the mark that opens a list item or a heading.",
)
FEATURES = np.column_stack([*(_CODES[:, [side]] == [*_SHOWN] for side in (0, 1)), _CODES[:, 2]]).astype(np.float32)
ENDS_LINE = _CODES[:, 1] >= LINE

WRAP_WIDTHS = range(30, 141)  # characters; shorter lines are labels or verse, and longer ones are whole paragraphs
_FULL = 0.85  # of the width. In a proportional font, full lines differ in length.
_LAID_OUT = re.compile(r"[\n\r\t\f\u2028\u2029]|   ")
_COLUMN_GAP = re.compile(r"(?<=\S)(?: {0,2}\t|   )[ \t]*+(?=\S)")
_MARK = re.compile(r"\s*+([-*+•◦▪‣·–]|#{1,6}|\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.)\s")
_FIELD = re.compile(r"\s*+(?:\||\W{0,2}(?:[^\s:=]{1,30}|[A-Z][^\s:]{0,20}(?: [^\s:]{1,20}){1,3}) ?[:=]\W{0,2}(?:\s|$))")


def token_layout(texts: Sequence[str], offsets: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """[N] rows of FEATURES for the tokens at `offsets` [N, 2], of which text t has bounds[t] to bounds[t + 1]."""
    gaps, marks = np.empty(len(offsets) + 1, np.uint8), np.zeros(len(offsets), np.uint8)
    gaps[1:-1] = offsets[1:, 0] != offsets[:-1, 1]
    for index, text in enumerate(texts):
        if _LAID_OUT.search(text):
            tokens = slice(bounds[index], bounds[index + 1])
            _find_lines(text, offsets[tokens, 0], gaps[tokens], marks[tokens])
    gaps[bounds] = PARAGRAPH
    return gaps[:-1] + len(GAPS) * (gaps[1:] + len(GAPS) * marks)


def _find_lines(text: str, starts: np.ndarray, gaps: np.ndarray, marks: np.ndarray) -> None:
    """Fill in `gaps` and `marks` for the tokens that start at these characters."""
    breaks = [(gap.end(), COLUMN) for gap in _COLUMN_GAP.finditer(text)]
    for line_starts, lines in _paragraphs(text):
        kinds = [PARAGRAPH, *(SPACE if wrapped else LINE for wrapped in _hard_wraps(lines))]
        breaks += zip(line_starts, kinds, strict=True)
        for start, line in zip(line_starts, lines, strict=True):
            if mark := _MARK.match(line):
                marks[slice(*starts.searchsorted([start, start + mark.end(1)]))] = 1
    tokens = starts.searchsorted(np.array([position for position, _ in breaks], int))
    inside = tokens < len(starts)
    gaps[tokens[inside]] = np.array([kind for _, kind in breaks], np.uint8)[inside]


def _paragraphs(text: str) -> Iterator[tuple[Sequence[int], Sequence[str]]]:
    """For each stretch between blank lines, where its lines start, and those lines."""
    lines = text.splitlines(keepends=True)
    placed = zip(itertools.accumulate(map(len, lines), initial=0), map(str.rstrip, lines), strict=False)
    for has_text, group in itertools.groupby(placed, lambda each: not is_blank(each[1])):
        if has_text:
            line_starts, texts = zip(*group, strict=True)
            yield line_starts, texts


def _hard_wraps(lines: Sequence[str]) -> list[bool]:
    """For each break between a paragraph's lines, whether it is there only because the next word did not fit."""
    width = sorted(map(len, lines))[len(lines) * 9 // 10]  # a long address may stick out
    if width not in WRAP_WIDTHS:
        return [False] * (len(lines) - 1)
    forced = [
        len(line) + 1 + len(following.split(None, 1)[0]) > _FULL * width
        and not (_MARK.match(following) or _FIELD.match(following) or _COLUMN_GAP.search(following))
        for line, following in itertools.pairwise(lines)
    ]
    # The longest line is always full. So either most are, or the sentence must go on in lower case.
    wrapped = sum(forced) >= max(2, 0.7 * len(forced))
    return [full and (wrapped or line.lstrip()[0].islower()) for full, line in zip(forced, lines[1:], strict=True)]

"""The sentence that an answer stands in."""

import re

import numpy as np

from qanet_tf.text.layout import ENDS_LINE, token_layout
from qanet_tf.text.sentences import SENTENCE_BREAK

_BREAK = re.compile(rf"{SENTENCE_BREAK.pattern}|\n\s*\n")
_WORD = re.compile(r"\S+")
_HIT_REACH = 500  # characters on each side of an answer


def sentence_around(text: str, start: int, end: int, reach: int) -> tuple[int, int]:
    """Where the sentences that hold text[start:end] start and end, at most `reach` characters further out."""
    low, high = max(start - reach, 0), end + reach
    return (
        max((each.end() for each in _BREAK.finditer(text, low, start + 1)), default=low),
        min((each.start() for each in _BREAK.finditer(text, end, high)), default=high),
    )


def sentence_of_hit(text: str, start: int, end: int) -> tuple[int, int]:
    """As `sentence_around`, but a heading, a list item or a row also ends with its line. A hard wrap ends nothing."""
    low, high = sentence_around(text, start, end, _HIT_REACH)
    # Whether a line is full shows only beside the lines around it.
    base = max(start - _HIT_REACH, 0)
    near = text[base : end + _HIT_REACH]
    words = np.array([word.span() for word in _WORD.finditer(near)])
    ends_line = ENDS_LINE[token_layout([near], words, np.array([0, len(words)]))]
    line_starts, line_ends = base + words[np.roll(ends_line, 1), 0], base + words[ends_line, 1]
    return max(low, int(line_starts[line_starts <= start][-1])), min(high, int(line_ends[line_ends >= end][0]))

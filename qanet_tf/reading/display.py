"""Answers as a terminal shows them."""

import re

from qanet_tf.reading.reader import Answer
from qanet_tf.text.sentences import SENTENCE_BREAK

REACH = 200  # characters of its sentence on each side of an answer
_BREAK = re.compile(rf"{SENTENCE_BREAK.pattern}|\n\s*\n")
_HIGHLIGHT, _DIM, _PLAIN = "\x1b[1;32m", "\x1b[2m", "\x1b[0m"


def one_line(text: str) -> str:
    """With no control character of the text left to act on the terminal."""
    return re.sub(r"\s+", " ", "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text))


def in_sentence(answer: Answer, context: str, *, styled: bool) -> str:
    on, off, dim, plain = (_HIGHLIGHT, _PLAIN, _DIM, _PLAIN) if styled else ("[", "]", "", "")
    score = f"  {dim}({answer.score if answer else answer.no_answer:.2f}){plain}"
    if not answer.text:
        return f"The text seems to hold no answer.{score}"
    low, high = max(answer.start - REACH, 0), answer.end + REACH
    start = max((each.end() for each in _BREAK.finditer(context, low, answer.start + 1)), default=low)
    end = min((each.start() for each in _BREAK.finditer(context, answer.end, high)), default=high)
    before = "…" * (0 < start == low) + one_line(context[start : answer.start]).lstrip()
    after = one_line(context[answer.end : end]).rstrip() + "…" * (end == high < len(context))
    return f"{before}{on}{one_line(answer.text)}{off}{after}{score}"

"""Answers as a terminal shows them."""

from typing import TYPE_CHECKING

from qanet_tf.formats.printable import one_line
from qanet_tf.reading.reader import Answer
from qanet_tf.reading.sentence import sentence_around, sentence_of_hit

if TYPE_CHECKING:
    from qanet_tf.reading.search import Hit

REACH = 200  # characters of its sentence on each side of an answer
_HIGHLIGHT, _PLACE, _DIM, _PLAIN = "\x1b[1;32m", "\x1b[35m", "\x1b[2m", "\x1b[0m"


def in_sentence(answer: Answer, context: str, *, styled: bool) -> str:
    if not answer:
        return f"The text seems to hold no answer.{_chance(answer.no_answer, styled)}"
    return _highlighted(context, answer.start, answer.end, styled) + _chance(answer.score, styled)


def at_its_place(hit: "Hit", document: str, *, styled: bool) -> str:
    """`file:line`, as editors and terminals can open it, and then the answer in its sentence."""
    place = one_line(hit.file or "") + (f":{hit.line}" if hit.line else f", page {hit.page}" if hit.page else "")
    start, end = sentence_of_hit(document, hit.start, hit.end)
    sentence = _highlighted(document[start:end], hit.start - start, hit.end - start, styled)
    return f"{_PLACE * styled}{place}{_PLAIN * styled}: {sentence}{_chance(hit.score, styled)}"


def _highlighted(context: str, start: int, end: int, styled: bool) -> str:
    on, off = (_HIGHLIGHT, _PLAIN) if styled else ("[", "]")
    low, high = sentence_around(context, start, end, REACH)
    before = "…" * (0 < low == start - REACH) + one_line(context[low:start]).lstrip()
    after = one_line(context[end:high]).rstrip() + "…" * (end + REACH == high < len(context))
    return f"{before}{on}{one_line(context[start:end])}{off}{after}"


def _chance(chance: float, styled: bool) -> str:
    return f"  {_DIM * styled}({chance:.2f}){_PLAIN * styled}"

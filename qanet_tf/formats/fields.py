"""What a question's fields are called, and how their values are read."""

import functools
import json
import math
from typing import Any

Fields = dict[str, Any]

# Where a record has several names of one kind, the first counts.
ID = ("id", "qid", "question_id")
CONTEXT = ("context", "passage", "paragraph")
ANSWERS = ("answers", "answer", "answer_text", "answers_text")
START = ("answer_start", "answers_answer_start")
KNOWN = ("question", "title", "is_impossible", *ID, *CONTEXT, *ANSWERS, *START)


class Malformed(ValueError):
    """What is wrong with one question. Whoever knows the file and the place adds them."""


@functools.lru_cache(maxsize=256)
def column_name(heading: str) -> str:
    return "_".join(heading.strip(' "\ufeff').lower().replace(".", " ").replace("-", " ").split())


def first_of(fields: Fields, names: tuple[str, ...]) -> Any:
    for name in names:
        if name in fields:
            return fields[name]
    return None


def as_text(value: Any, what: str) -> str:
    """Data frames write a blank as null or NaN, and a year or an id as a number, with ".0" if its column has blanks."""
    if isinstance(value, str):
        try:
            value.isascii() or value.encode()
        except UnicodeEncodeError as error:
            half = ascii(value[error.start])
            raise Malformed(f"the {what} holds {half}, half of a surrogate pair. Complete or remove it.") from None
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if type(value) in (int, float):
        return str(value).removesuffix(".0")
    raise Malformed(f"the {what} should be text, not {type(value).__name__}.")


def shown(text: str) -> str:
    """Quoted, on one line, and short enough for a message."""
    return json.dumps(" ".join(text[:80].split()) + ("…" if len(text) > 80 else ""), ensure_ascii=False)

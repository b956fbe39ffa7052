"""What a question's fields are called, and how their values are read."""

import datetime
import functools
import json
import math
from typing import Any

Fields = dict[str, Any]

# Where a record has several names of one kind, the first that has a value counts.
ID = ("id", "qid", "question_id")
CONTEXT = ("context", "passage", "paragraph")
ANSWERS = ("answers", "answer", "answer_text", "answers_text")
START = ("answer_start", "answers_answer_start", "start")
KNOWN = ("question", "text", "title", "document_id", "is_impossible", *ID, *CONTEXT, *ANSWERS, *START)


class Malformed(ValueError):
    """What is wrong with one question. Whoever knows the file and the place adds them."""


@functools.lru_cache(maxsize=256)
def column_name(heading: str) -> str:
    return "_".join(heading.strip(' "\ufeff').lower().replace(".", " ").replace("-", " ").split())


def first_of(fields: Fields, names: tuple[str, ...]) -> Any:
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def with_text_named(row: Fields) -> Fields:
    """Label Studio calls the context "text". Haystack calls the answer so, and gives its offset."""
    if "text" in row and row.keys().isdisjoint(ANSWERS) and "answer_start" in row:
        row["answer"] = row.pop("text")
    elif "text" in row and row.keys().isdisjoint(CONTEXT):
        row["context"] = row.pop("text")
    return row


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_text(value: Any, what: str) -> str:
    """Data frames write a blank as null or NaN, and a year or an id as a number, with ".0" if its column has blanks."""
    if isinstance(value, str):
        try:
            value.isascii() or value.encode()
        except UnicodeEncodeError as error:
            half = ascii(value[error.start])
            raise Malformed(f"the {what} holds {half}, half of a surrogate pair. Complete or remove it.") from None
        return value
    if is_null(value):
        return ""
    if type(value) in (int, float):
        return str(value).removesuffix(".0")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        raise Malformed(f"the {what} is stored as a date or time ({value}), which loses its wording. Store it as text.")
    raise Malformed(f"the {what} should be text, not {type(value).__name__}.")


def shown(text: str) -> str:
    """Quoted, on one line, and short enough for a message."""
    return json.dumps(" ".join(text[:80].split()) + ("…" if len(text) > 80 else ""), ensure_ascii=False)

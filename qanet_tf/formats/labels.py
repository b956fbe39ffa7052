"""A question's answers, in each of the shapes that files give them."""

import ast
import contextlib
import json
import re
from typing import Any

from qanet_tf.formats.answers import respelled_number
from qanet_tf.formats.fields import ANSWERS, START, Fields, Malformed, as_text, first_of, is_null, shown

Label = tuple[str, int | None]  # an answer's text and its stated offset

NO_LABEL = 'no answers are given, in an "answers" field or an "answer" column.'

_PRINTED = re.compile(r"""\s*(\[\s*['"{]|\{\s*['"]|\[\s*\]\s*$)""")
_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NUMPY = re.compile(rf"""({_STRING})(\s+(?=['"]))?|\barray(?=\()|,\s*dtype=[^)]*""")
_OFFSET = re.compile(r"\s*(?:(\d{1,12})(?:\.0*)?\s*$|\[\s*(\d{1,12})\b)")


def labels_of(fields: Fields, context: str) -> list[Label]:
    """Empty where the question has no answer, which some files write as a blank text or as null."""
    answers = first_of(fields, ANSWERS)
    if answers is None:
        impossible = marked_impossible(fields)
        if impossible or (impossible is None and not fields.keys().isdisjoint(ANSWERS)):
            return []
        raise Malformed(NO_LABEL)
    if isinstance(answers, str) and _PRINTED.match(answers) and answers not in context:
        answers = _parse_printed(answers)
    holder = fields
    if isinstance(answers, dict):
        holder, answers = answers, _text_field(answers, context)

    labels = []
    for index, answer in enumerate(_listed(answers)):
        if isinstance(answer, dict):
            answer, start = _text_field(answer, context), first_of(answer, START)
        else:
            starts = _listed(first_of(holder, START))
            start = starts[index] if index < len(starts) else None
        text, offset = as_text(answer, "answer"), _offset(start)
        if offset is None or not isinstance(answer, str) or not context.startswith(text, offset):
            text = respelled_number(text, context)
        if text.strip():
            labels.append((text, offset))
    return labels


def has_label(fields: Fields) -> bool:
    """Whether it says more than a null answer does, which fills a column that nobody has labelled."""
    return not is_null(first_of(fields, ANSWERS)) or bool(marked_impossible(fields))


def marked_impossible(fields: Fields) -> bool | None:
    """SQuAD 2.0's flag, also as a table spells it, or None where the file does not say."""
    flag = fields.get("is_impossible")
    if flag is None:
        return None
    # Haystack leaves the flag false on a question that was labelled as having no answer.
    if any(map(_is_not_given, (fields, *_listed(fields.get("answers"))))):
        return None
    return {"true": True, "1": True, "false": False, "0": False}.get(str(flag).strip().lower().removesuffix(".0"))


def _is_not_given(answer: Any) -> bool:
    return isinstance(answer, dict) and answer.get("answer_category") == "NOT_GIVEN"


def detected_label(detected: Any, context: str) -> Label | None:
    """The first answer that MRQA marks in the context. Its `answers` also lists spellings that are not there."""
    match detected:
        case [{"text": str(text), "char_spans": [[int(start), int(end)], *_]}, *_]:
            pass
        case {"text": [str(text), *_], "char_spans": [{"start": [int(start), *_], "end": [int(end), *_]}, *_]}:
            pass  # as Hugging Face stores it
        case _:
            return None
    # The end is inclusive, and the text may differ from the span in letter case and punctuation.
    span = context[start : end + 1]
    respelled = not context.startswith(text, start) and _letters(span) == _letters(text)
    text = span if respelled else text
    return (text, start) if text.strip() else None


def _letters(text: str) -> list[str]:
    return [character for character in text.casefold() if character.isalnum()]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text_field(answer: Fields, context: str) -> Any:
    if _is_not_given(answer):
        return ""
    if answer.get("text") is not None:
        return answer["text"]
    match answer:
        case {"start": int(start), "end": int(end)} if 0 <= start < end <= len(context):
            return context[start:end]  # Label Studio may save a span without its text
    raise Malformed('an answer has no "text".')


def _offset(value: Any) -> int | None:
    """An offset that makes no sense counts as missing, and is repaired like one."""
    if type(value) is int:
        return value
    match = _OFFSET.match(str(value)) if isinstance(value, str | float) else None
    return int(match[1] or match[2]) if match else None


def _parse_printed(cell: str) -> Any:
    """A list or dict in a table's cell: JSON, or what Python prints, which Hugging Face's `to_csv` writes."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(cell)
    # Drop NumPy's array(…, dtype=…). It also prints ['a' 'b'], which Python would join into one string.
    literal = _NUMPY.sub(lambda match: (match[1] or "") + ("," if match[2] else ""), cell.strip())
    try:
        return ast.literal_eval(literal)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise Malformed(f"the answer {shown(cell)} starts as a list or dict but cannot be read as one.") from None

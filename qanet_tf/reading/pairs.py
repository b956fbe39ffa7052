"""Questions and their contexts, from the shapes that programs hold them in: pairs, records and data frames."""

import itertools
from collections.abc import Iterable, Mapping, Set
from typing import Any

from qanet_tf.config.errors import UserError
from qanet_tf.formats.fields import CONTEXT, column_name

Pair = tuple[str, str]
Pairs = Iterable[Any] | Mapping[str, Any]
_BLANKS = ("None", "nan", "<NA>")  # how data frames show an empty cell


def as_pairs(items: Pairs) -> list[Pair]:
    """A (question, context) for each pair or record of `items`, or each row of a data frame or mapping of columns."""
    names: Any = items.keys() if isinstance(items, Mapping) else getattr(items, "columns", None)
    if names is None:
        return [as_pair(item) for item in items]
    questions, contexts = _fields(items, getattr(items, "column_names", names))
    columns = _cells(questions), _cells(contexts)
    if not any(isinstance(column, list) for column in columns):
        return [as_pair(items)]
    if len(sizes := {len(column) for column in columns if isinstance(column, list)}) > 1:
        raise UserError(f"questions and contexts differ in number, {min(sizes)} and {max(sizes)}. Give one for each.")
    return [_checked(*map(_or_blank, row)) for row in zip(*columns, strict=False)]


def as_pair(item: Any) -> Pair:
    """One pair, or one record: anything with the keys or the attributes `question` and `context`."""
    if hasattr(item, "keys"):
        return _checked(*map(_or_blank, _fields(item, item.keys())))
    if hasattr(item, "_asdict") and "question" in map(column_name, item._fields):
        return as_pair(item._asdict())
    if hasattr(item, "question") and hasattr(item, "context"):
        return _checked(item.question, item.context)
    if hasattr(item, "question_text"):  # a SquadExample of transformers
        return _checked(item.question_text, item.context_text)
    if isinstance(item, Iterable) and not isinstance(item, str | bytes | Set) and len(pair := tuple(item)) == 2:
        return _checked(*pair)
    raise TypeError(f"expected a (question, context) pair or a mapping with those keys, and got {item!r:.60}")


def _fields(record: Any, names: Iterable[Any]) -> tuple[Any, Any]:
    """The question and the context, under any of the names that a question file may give them."""
    spelled = {column_name(str(name)): name for name in names}
    context = next((name for name in CONTEXT if name in spelled), None)
    if "question" not in spelled or context is None:
        raise UserError(f'expected the keys or columns "question" and "context", and got {list(spelled)}.')
    return record[spelled["question"]], record[spelled[context]]


def _cells(column: Any) -> Iterable[Any]:
    """One text stands for a column that repeats it."""
    if isinstance(column, str | bytes) or not isinstance(column, Iterable):
        return itertools.repeat(column)
    if isinstance(column, Mapping):  # by row label, as DataFrame.to_dict() gives it
        return list(column.values())
    return column.to_pylist() if hasattr(column, "to_pylist") else list(column)


def _or_blank(cell: Any) -> Any:
    return "" if not isinstance(cell, str) and str(cell) in _BLANKS else cell


def _checked(question: Any, context: Any) -> Pair:
    for name, text in (("question", question), ("context", context)):
        if not isinstance(text, str):
            raise TypeError(f"a {name} must be a str, and {text!r:.60} is {type(text).__name__}")
    return question, context

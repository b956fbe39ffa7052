"""Where the questions are in a file: nested as in SQuAD and MRQA, or one a row."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qanet_tf.config.errors import UserError
from qanet_tf.formats.contents import decode, json_values, read_bytes
from qanet_tf.formats.fields import CONTEXT, Fields, column_name, shown, with_text_named
from qanet_tf.formats.label_studio import is_task, task_row
from qanet_tf.formats.tables import csv_rows, frame_rows, parquet_rows
from qanet_tf.formats.workbooks import OLD_EXCEL, ZIP, workbook_rows

_OPENS_AS_JSON = re.compile(r"\s*[\[{]")


def questions_in(path: Path) -> Iterator[tuple[str, Fields]]:
    """Each question's place and its fields, among which are its paragraph's context and its article's title."""
    for place, record in _records(path):
        if "paragraphs" in _object(path, place, record):
            for inner, paragraph in _items(path, place, record, "paragraphs"):
                yield from _paragraph(path, inner, _object(path, inner, paragraph), record.get("title"))
        elif "qas" in record:
            yield from _paragraph(path, place, record, record.get("title"))
        elif record.keys() != {"header"}:  # MRQA's first line
            flat = task_row(record) if is_task(record) else record
            row = with_text_named({column_name(key): value for key, value in flat.items()})
            _require(path, place, row, ("question",))
            _require(path, place, row, CONTEXT)
            yield place, row


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    """Articles, paragraphs or rows. The contents tell the format, since JSON Lines is often named .json."""
    data = read_bytes(path)
    if data.startswith(b"PAR1"):
        yield from parquet_rows(path, data)
        return
    if data.startswith((ZIP, OLD_EXCEL)):
        yield from workbook_rows(path, data)
        return
    text = decode(path, data)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if text and not text.isspace() and suffix not in (".json", ".jsonl") and not _OPENS_AS_JSON.match(text):
        del text
        yield from csv_rows(path, data)
        return
    del data
    for line, value in json_values(path, text):
        if isinstance(value, dict) and (rows := frame_rows(path, value)) is not None:
            value = rows
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        elif isinstance(value, dict) and "data" in value and "question" not in value and not is_task(value):
            yield from _items(path, f"line {line}", value, "data")
        else:
            yield f"line {line}", value


def _paragraph(path: Path, place: str, paragraph: Fields, title: Any) -> Iterator[tuple[str, Fields]]:
    _require(path, place, paragraph, ("context",))
    shared = {"context": paragraph["context"], "title": title, "document_id": paragraph.get("document_id")}
    for inner, question in _items(path, place, paragraph, "qas"):
        _require(path, inner, _object(path, inner, question), ("question",))
        yield inner, question | shared


def _items(path: Path, place: str, parent: Fields, key: str) -> Iterator[tuple[str, Any]]:
    _require(path, place, parent, (key,))
    if not isinstance(parent[key], list):
        raise UserError(f'{path}, {place}: "{key}" should be a list, not {type(parent[key]).__name__}.')
    prefix = key if key == "data" else f"{place}.{key}"
    return ((f"{prefix}[{index}]", item) for index, item in enumerate(parent[key]))


def _object(path: Path, place: str, value: Any) -> Fields:
    if not isinstance(value, dict):
        raise UserError(f"{path}, {place}: expected an object with named fields, not {type(value).__name__}.")
    return value


def _require(path: Path, place: str, fields: Fields, names: tuple[str, ...]) -> None:
    if fields.keys().isdisjoint(names):
        raise UserError(f'{path}, {place}: there is no "{names[0]}" field, only {shown(", ".join(fields))}.')

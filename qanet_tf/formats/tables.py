"""The rows of CSV, TSV and Parquet files, and of data frames in JSON."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qanet_tf.config.errors import UserError
from qanet_tf.formats.contents import MAX_BYTES, check_size
from qanet_tf.formats.fields import ANSWERS, CONTEXT, KNOWN, Fields, column_name, shown

HEADER_LINES = 20
MAX_PARQUET_ROWS = 20_000_000


def is_header(cells: list[str]) -> bool:
    names = {column_name(cell) for cell in cells}
    return "question" in names and not names.isdisjoint((*CONTEXT, "text"))


def column_names(path: Path, place: str, header: list[str]) -> list[str]:
    names = [column_name(cell) for cell in header]
    if twice := [name for name in KNOWN if names.count(name) > 1]:
        raise UserError(f'{path}, {place}: two columns are called "{twice[0]}". Rename one.')
    return names


def is_question_row(cells: list[Any], header: list[Any]) -> bool:
    """Blank rows are not, nor is the header again, as in tables that were joined."""
    return any(str(cell).strip() for cell in cells) and cells != header


def row_of(names: list[str], cells: list[Any]) -> Fields:
    """A table cannot tell a blank answer from a null one."""
    row = dict(zip(names, cells, strict=True))
    return row | {name: None for name in ANSWERS if name in row and not str(row[name]).strip()}


def csv_rows(path: Path, data: bytes) -> Iterator[tuple[str, Fields]]:
    csv.field_size_limit(MAX_BYTES - 1)
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    top = list(itertools.islice(lines, HEADER_LINES))
    header_line, delimiter, header = _find_header(path, top)
    names = column_names(path, f"line {header_line}", header)

    # A space after the delimiter belongs to the cell, unless the header shows that the file is typed that way.
    spaced = all(cell.startswith(" ") for cell in header[1:])
    body, written = itertools.tee(itertools.chain(top[header_line:], lines))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            row_lines = list(itertools.islice(written, header_line + reader.line_num + 1 - line))
            if len(row_lines) > 1 and _are_rows(row_lines, delimiter, names):
                raise UserError(
                    f"{path}, line {line}: a double quote opens a cell here that runs to line "
                    f"{line + len(row_lines) - 1}, over lines that look like rows of their own. If they are, put that "
                    "cell in quotes and double the quotes inside it. If not, save the file as JSON Lines or .xlsx."
                )
            if is_question_row(cells, header):
                if len(cells) != len(names):
                    raise UserError(
                        f"{path}, line {line}: the header has {len(names)} cells and this row has {len(cells)}. "
                        f"Give it every cell, with double quotes around any that holds {delimiter!r} or a line break."
                    )
                yield f"line {line}", row_of(names, cells)
            line += len(row_lines)
    except csv.Error:
        raise UserError(
            f"{path}, line {line}: a cell opens with a double quote and does not end with one. "
            "Put the whole cell in quotes, and double the quotes inside it."
        ) from None


def _are_rows(lines: list[str], delimiter: str, names: list[str]) -> bool:
    """Whether each line would be a whole row if quotes were plain text, as they are in much TSV.

    Prose is full of the other delimiters, so with those a line must also have a question in its place.
    """
    rows = [line.split(delimiter) for line in lines if line.strip()]
    if any(len(cells) != len(names) for cells in rows):
        return False
    return delimiter == "\t" or all(cells[names.index("question")].rstrip().endswith(("?", "？")) for cells in rows)


def _find_header(path: Path, top: list[str]) -> tuple[int, str, list[str]]:
    """The header settles the delimiter. Guessing it from the rows would go wrong on prose, which is full of commas."""
    for (number, line), delimiter in itertools.product(enumerate(top, 1), ",\t;|"):
        header = next(csv.reader([line], delimiter=delimiter))
        if is_header(header):
            return number, delimiter, header
    raise UserError(
        f'{path}: found no header with "question" and "context" columns; the file starts {shown("".join(top))}. '
        "Name the columns, or give a JSON, JSON Lines, Parquet or Excel file."
    )


def frame_rows(path: Path, frame: Fields) -> list[Fields] | None:
    """The rows of a data frame that was saved as one JSON object, in any of pandas' orients. None for other objects."""
    match frame:
        case {"columns": list(names), "data": list(rows)}:  # "split"
            if not all(isinstance(cells, list) and len(cells) == len(names) for cells in rows):
                raise UserError(f'{path}: each row of "data" should be a list with a value for each of "columns".')
            return [dict(zip(map(str, names), cells, strict=True)) for cells in rows]
    if not all(isinstance(value, dict | list) for value in frame.values()):
        return None
    if is_header([*frame]):  # "columns", or a list for each column
        columns = {name: cells if isinstance(cells, dict) else dict(enumerate(cells)) for name, cells in frame.items()}
        labels = next(iter(columns.values())).keys()
        if any(cells.keys() != labels for cells in columns.values()):
            raise UserError(f"{path}: its columns do not have the same rows. Give each a value for every question.")
        return [{name: cells[label] for name, cells in columns.items()} for label in labels]
    if frame and all(isinstance(row, dict) and is_header([*row]) for row in frame.values()):  # "index"
        return [*frame.values()]
    return None


def parquet_rows(path: Path, data: bytes) -> Iterator[tuple[str, Any]]:
    try:
        import pyarrow.parquet
    except ModuleNotFoundError:
        raise UserError(f"{path}: the slim install reads Parquet only after `pip install pyarrow`.") from None

    size, numbers = 0, itertools.count(1)
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        if file.metadata.num_rows > MAX_PARQUET_ROWS:
            raise UserError(f"{path}: it has more than the limit of {MAX_PARQUET_ROWS:,} rows. Split the file.")
        check_size(path, sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)))
        for batch in file.iter_batches(batch_size=256):
            # The sizes above count a repeated value once.
            check_size(path, size := size + batch.nbytes)
            yield from ((f"row {next(numbers)}", row) for row in batch.to_pylist())
    except UserError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise UserError(f"{path}: the Parquet data is damaged or cut short. Copy or download the file again.") from None

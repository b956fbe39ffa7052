"""The rows of CSV, TSV and Parquet files, each with its place in the file."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qanet_tf.config.errors import UserError
from qanet_tf.formats.contents import MAX_BYTES, check_size
from qanet_tf.formats.fields import ANSWERS, CONTEXT, KNOWN, column_name, shown

HEADER_LINES = 20
MAX_PARQUET_ROWS = 20_000_000


def csv_rows(path: Path, data: bytes) -> list[tuple[str, dict[str, str]]]:
    csv.field_size_limit(MAX_BYTES - 1)
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    top = list(itertools.islice(lines, HEADER_LINES))
    header_line, delimiter, header = _find_header(path, top)
    names = [column_name(cell) for cell in header]
    if twice := [name for name in KNOWN if names.count(name) > 1]:
        raise UserError(f'{path}, line {header_line}: two columns are called "{twice[0]}". Rename one.')

    # A space after the delimiter belongs to the cell, unless the header shows that the file is typed that way.
    spaced = all(cell.startswith(" ") for cell in header[1:])
    body = itertools.chain(top[header_line:], lines)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    rows, line = [], header_line + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and cells != header:
                if len(cells) != len(names):
                    raise UserError(
                        f"{path}, line {line}: the header has {len(names)} cells and this row has {len(cells)}. "
                        f"Give it every cell, with double quotes around any that holds {delimiter!r} or a line break."
                    )
                rows.append((f"line {line}", dict(zip(names, cells, strict=True))))
            line = header_line + reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{path}, line {line}: a cell opens with a double quote and does not end with one. "
            "Put the whole cell in quotes, and double the quotes inside it."
        ) from None

    # A blank answer means that there is none, but a column of nothing else has not been filled in.
    for name in ANSWERS:
        if name in names and not any(row[name].strip() for _, row in rows):
            for _, row in rows:
                del row[name]
    return rows


def _find_header(path: Path, top: list[str]) -> tuple[int, str, list[str]]:
    """The header settles the delimiter. Guessing it from the rows would go wrong on prose, which is full of commas."""
    for (number, line), delimiter in itertools.product(enumerate(top, 1), ",\t;|"):
        header = next(csv.reader([line], delimiter=delimiter))
        names = {column_name(cell) for cell in header}
        if "question" in names and names.intersection(CONTEXT):
            return number, delimiter, header
    raise UserError(
        f'{path}: found no header with "question" and "context" columns; the file starts {shown("".join(top))}. '
        "Name the columns, or give a JSON, JSON Lines or Parquet file."
    )


def parquet_rows(path: Path, data: bytes) -> Iterator[tuple[str, Any]]:
    import pyarrow
    import pyarrow.parquet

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

"""The rows of an Excel or OpenDocument workbook."""

import io
import itertools
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qanet_tf.config.errors import UserError
from qanet_tf.formats.contents import check_size
from qanet_tf.formats.fields import Fields, shown
from qanet_tf.formats.tables import HEADER_LINES, column_names, is_header, is_question_row, row_of

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how the files start


def workbook_rows(path: Path, data: bytes) -> Iterator[tuple[str, Fields]]:
    """The rows of the one visible sheet that has questions."""
    tables = {}
    for sheet, rows in _sheets(path, data).items():
        if headers := [at for at, cells in enumerate(rows[:HEADER_LINES]) if is_header([*map(str, cells)])]:
            tables[sheet] = headers[0], rows
    if not tables:
        raise UserError(f'{path}: no sheet has a header with "question" and "context" columns. Name the columns.')
    if len(tables) > 1:  # they may be a training set and a test set
        raise UserError(f"{path}: several sheets hold questions ({shown(', '.join(tables))}). Save each as a file.")
    [(at, rows)] = tables.values()
    names = column_names(path, f"row {at + 1}", [*map(str, rows[at])])
    for number, cells in enumerate(rows[at + 1 :], at + 2):
        if is_question_row(cells, rows[at]):
            yield f"row {number}", row_of(names, cells)


def _sheets(path: Path, data: bytes) -> dict[str, list[list[Any]]]:
    import python_calamine as calamine

    sheets = {}
    try:
        if data.startswith(ZIP):
            check_size(path, sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in workbook.sheets_metadata:
            if about.visible == calamine.SheetVisibleEnum.Visible:
                try:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
                    merged = sheet.merged_cell_ranges
                except calamine.MergedCellsNotSupported:  # OpenDocument
                    sheet, merged = workbook.get_sheet_by_name(about.name, load_merged_cells=False), []
                sheets[about.name] = sheet.to_python(skip_empty_area=False)
                _fill_merged(sheets[about.name], merged)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path}: this is no workbook that can be read ({error}). Save it as .xlsx with no password, or as CSV."
        ) from None
    return sheets


def _fill_merged(rows: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A paragraph that is merged down the rows of its questions is stored in the first of them alone."""
    for (top, column), (bottom, _) in ranges:
        for above, row in itertools.pairwise(rows[top : bottom + 1]):
            row[column : column + 1] = above[column : column + 1]

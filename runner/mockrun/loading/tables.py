"""Reading a CSV or TSV file of cases, as a spreadsheet saves it or a person types it.

1. The header is the first line that names the most of the scenario's variables.
   What stands above it is a title.
2. The header shows the separator, and whether cells are padded with spaces.
3. Empty rows are skipped. Every other row has as many cells as the header.
"""

import csv
import io
import itertools
import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from mockrun.loading.source import Source, read_source
from mockrun.model.problem import InvalidScenarios, Location, Problem

MOST_ROWS = 10_000
_MOST_TITLE_LINES = 50
_SEPARATORS = "\t;,|"  # a comma is the likeliest to be part of a column's name
_WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # ZIP, and Excel's older container


class TableRow(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    source: Source
    header: TableRow
    columns: dict[str, int]  # by `column_key`: the place in each row's cells
    rows: list[TableRow]


def column_key(name: str) -> str:
    """What a column and a variable have in common: "First name" is ${first_name}."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def read_table(path: str, variables: Collection[str]) -> Table:
    """`variables` are the names that the scenario uses. Raises InvalidScenarios."""
    _refuse_workbook(path)
    source = read_source(path)
    rows = _rows(source, _find_header(source, variables))
    header = next(rows, None)
    if header is None:
        raise _invalid(source, 1, "This table is empty.", "Add a header, and a row for each case.")
    columns = _columns(source, header)
    body: list[TableRow] = []
    for row in rows:
        if source.line(row.line).rstrip() == "```":
            raise _invalid(source, row.line, "This Markdown fence is no row.", "Delete the line.")
        if len(body) == MOST_ROWS:
            message = f"This table is over the limit of {MOST_ROWS:,} rows."
            raise _invalid(source, row.line, message, "Split it between several scenarios.")
        body.append(row)
    if not body:
        message = "This table has no rows, so nothing would be tested."
        raise _invalid(source, header.line, message, "Add a row for each case under the header.")
    _refuse_ragged_rows(source, header, max(columns.values()) + 1, body)
    return Table(source, header, columns, body)


def _refuse_workbook(path: str) -> None:
    start = b""
    if os.path.isfile(path) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            start = file.read(4)
    if path.lower().endswith(_WORKBOOK_ENDINGS) or start in _WORKBOOK_MARKS:
        problem = Problem(
            Location(path),
            "This is a workbook, and mockrun reads only CSV and TSV files.",
            'Open it and save it as CSV (in Excel, "CSV UTF-8"). Then name that file.',
        )
        raise InvalidScenarios([problem])


def _find_header(source: Source, variables: Collection[str]) -> int:
    wanted = {column_key(name) for name in (*variables, "case")}

    def rank(number: int) -> tuple[int, int]:
        cells = re.split(f"[{_SEPARATORS}]", source.line(number).replace('"', ""))
        keys = {column_key(cell) for cell in cells} - {""}
        return len(keys & wanted), min(len(keys), 2)  # a title usually fills one cell

    return max(range(1, _MOST_TITLE_LINES + 2), key=rank)


def _rows(source: Source, first_line: int) -> Iterator[TableRow]:
    """Those that are not empty."""
    header = source.line(first_line)
    separator = _separator(header, source.name)
    is_padded = f"{separator} " in header or f" {separator}" in header
    lines = itertools.islice(io.StringIO(source.as_saved, newline=""), first_line - 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_padded, strict=True)
    line = first_line
    try:
        for cells in reader:
            if is_padded:
                cells = [cell.strip(" ") for cell in cells]
            if any(cell.strip() for cell in cells):
                yield TableRow(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise _invalid(
            source,
            line,
            f"This row cannot be read: {error}.",
            'A cell that starts with " must end with ", and each " inside it is written twice.',
        ) from error


def _separator(header: str, name: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(header[:1000], _SEPARATORS).delimiter
    except csv.Error:  # the table has one column
        return "\t" if name.lower().endswith(".tsv") else ","


def _columns(source: Source, header: TableRow) -> dict[str, int]:
    columns: dict[str, int] = {}
    for place, name in enumerate(header.cells):
        key = column_key(name)
        if key in columns:
            message = f'The header has the column "{name.strip()}" twice.'
            raise _invalid(source, header.line, message, "Give each column a name of its own.")
        if key:
            columns[key] = place
    return columns


def _refuse_ragged_rows(source: Source, header: TableRow, width: int, rows: list[TableRow]) -> None:
    # Some programs end every row with a separator. If only some rows do, a cell may have slipped.
    is_even = len({len(row.cells) for row in rows}) == 1
    for row in rows:
        count = len(row.cells)
        has_stray_text = any(cell.strip() for cell in row.cells[width:])
        if count < width:
            hint = "Give it a cell for each column, even an empty one."
        elif has_stray_text or (count > len(header.cells) and not is_even):
            hint = "Name every column, and put quotes around a cell that holds the separator."
        else:
            continue
        cells = "1 cell" if count == 1 else f"{count} cells"
        message = f"This row has {cells}, but the header on line {header.line} names {width}."
        raise _invalid(source, row.line, message, hint)


def _invalid(source: Source, line: int, message: str, hint: str) -> InvalidScenarios:
    return InvalidScenarios([Problem(source.at(line), message, hint)])

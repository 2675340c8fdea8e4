"""From the bytes of a log to a table of text."""

import csv
import io
from collections.abc import Iterator
from itertools import islice, starmap, zip_longest
from typing import NamedTuple

import pandas as pd

from ml.errors import InputError
from webapp.weather.logs.columns import Columns, interpret, is_header, is_units_row, with_unit

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 50

Line = tuple[int, list[str]]


class Table(NamedTuple):
    columns: Columns
    rows: pd.DataFrame  # Text, by line number and column position.
    refused: dict[int, str]


def read_table(content: bytes) -> Table:
    if b"\0" in content[:1000]:
        raise InputError("This is a workbook, UTF-16 or no text at all. Save the log as CSV in UTF-8.")
    try:
        # In older encodings, only signs such as ° are lost, and headings are read without them.
        return _tabulate(*_split(content.decode("utf-8-sig", errors="replace")))
    except csv.Error as error:
        raise InputError(f"This is not a CSV file: {error}.") from None


def _split(text: str) -> tuple[list[str], list[Line]]:
    for delimiter in DELIMITERS:
        stream = io.StringIO(text, newline="")
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
        if headings := next(filter(is_header, islice(reader, MAX_TITLE_ROWS)), None):
            return [one.strip() for one in headings], list(_lines(stream, delimiter, reader.line_num + 1))
    first_line = text.strip().partition("\n")[0].strip()[:200]
    raise InputError(
        "No heading row names a time and at least one of temperature, humidity, pressure and wind speed. "
        + (f"The file begins: {first_line!r}" if first_line else "The file is empty.")
    )


def _lines(stream: io.StringIO, delimiter: str, first: int) -> Iterator[Line]:
    """Each line is read alone, or a stray quote in a remark would swallow all that follow."""
    for number, line in enumerate(stream, first):
        cells = [
            cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        ]
        if any(cells):
            yield number, cells


def _tabulate(headings: list[str], lines: list[Line]) -> Table:
    width = max(position for position, heading in enumerate(headings, 1) if heading)
    headings = with_units = headings[:width]
    if lines and is_units_row(lines[0][1]):
        with_units = list(starmap(with_unit, zip_longest(headings, lines.pop(0)[1][:width], fillvalue="")))
    columns, rows, refused = interpret(with_units), {}, {}
    needed = columns.width
    for number, cells in lines:
        # A cell too many or too few would shift values into the wrong columns.
        if any(cells[width:]) or len(cells) < needed:
            refused[number] = f"It has {len(cells)} cells, but there are {width} headings."
        elif cells[:width] != headings:
            rows[number] = cells[:needed]
    return Table(columns, pd.DataFrame(list(rows.values()), list(rows), range(needed), dtype=str), refused)

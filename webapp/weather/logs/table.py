"""From the bytes of a log to a table of text."""

import csv
from collections.abc import Iterator
from itertools import starmap, zip_longest
from typing import NamedTuple

import pandas as pd

from ml.errors import InputError
from webapp.core.csv_files import Sheet, open_sheet
from webapp.weather.logs.columns import Columns, interpret, is_header, is_units_row, with_unit

NEEDED = "a time and at least one of temperature, humidity, pressure and wind speed"

Line = tuple[int, list[str]]


class Table(NamedTuple):
    columns: Columns
    rows: pd.DataFrame  # Text, by line number and column position.
    refused: dict[int, str]


def read_table(content: bytes) -> Table:
    try:
        sheet = open_sheet(content, is_header, NEEDED)
        return _tabulate(sheet.headings, list(_lines(sheet)))
    except csv.Error as error:
        raise InputError(f"This is not a CSV file: {error}.") from None


def _lines(sheet: Sheet) -> Iterator[Line]:
    """Each line is read alone, or a stray quote in a remark would swallow all that follow."""
    for number, line in enumerate(sheet.body, sheet.first_line):
        cells = [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=sheet.delimiter, skipinitialspace=True))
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

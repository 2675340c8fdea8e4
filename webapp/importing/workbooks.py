"""Reading a workbook of weather by picture."""

from typing import Any

import pandas as pd

from ml.errors import InputError
from webapp.core import workbooks
from webapp.weather.logs.headings import meaning_of
from webapp.weather.logs.layout import Column
from webapp.weather.logs.mapping import for_the_form
from webapp.weather.logs.values import Hints, parse_values
from webapp.weather.units import squash
from webapp.weather.variables import PRESSURES, VARIABLES

NAME_HEADINGS = ("name", "filename", "file", "image", "picture")
MAX_CELLS = 2_000_000

Readings = dict[str, dict[str, float | None]]


def read_table(content: bytes) -> tuple[Readings, int]:
    """The readings by lower-case name, and how many rows had a value dropped."""
    _, sheet = next(workbooks.sheets(content, max_cells=MAX_CELLS), ("", []))
    cells = [[cell.strip() for cell in workbooks.as_texts(row)] for row in sheet]
    for line, headings in enumerate(cells, 1):
        names = [place for place, heading in enumerate(headings) if squash(heading) in NAME_HEADINGS]
        if names and (columns := _columns(headings)):
            rows = pd.DataFrame(
                cells[line:], range(line + 1, len(cells) + 1), range(len(headings)), dtype=str
            )
            return _readings(rows[rows[names[0]] != ""], names[0], columns)
    raise InputError(
        "Its first sheet needs a row of headings: Name, and temperature, humidity, pressure or wind speed."
    )


def _columns(headings: list[str]) -> dict[str, Column]:
    """The first of each. People keep their own sums to the right of the data."""
    columns: dict[str, Column] = {}
    for place, heading in enumerate(headings):
        if (found := meaning_of(heading)) and found.role in VARIABLES:
            columns.setdefault(found.role, Column(place, heading, found.unit))
    return columns


def _readings(rows: pd.DataFrame, name_column: int, columns: dict[str, Column]) -> tuple[Readings, int]:
    if rows.empty:
        raise InputError("It has no rows below its headings.")
    hints = {name: Hints(usual="" if name in PRESSURES else VARIABLES[name].unit) for name in columns}
    try:
        parsed = {
            name: parse_values(rows[one.position], name, one, hints[name])[:2]
            for name, one in columns.items()
        }
    except InputError as error:
        # These tables have no mapping.
        raise InputError(f"{for_the_form(str(error))} Put the right unit in its heading.") from None
    table = pd.DataFrame({name: values for name, (values, _) in parsed.items()}).astype(object)
    records: list[Any] = table.where(table.notna(), None).to_dict("records")
    readings: Readings = {}
    for line, picture, values in zip(rows.index, rows[name_column], records, strict=True):
        if readings.setdefault(picture.lower(), values) != values:
            raise InputError(f"Line {line} gives {picture!r} other values than an earlier line does.")
    return readings, int(pd.concat([dropped for _, dropped in parsed.values()], axis=1).any(axis=1).sum())

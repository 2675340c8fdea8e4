"""Reading a workbook of weather by picture."""

import io
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from ml.errors import InputError
from webapp.weather.logs.columns import Column, squash, variable_named
from webapp.weather.logs.values import parse_values

NAME_HEADINGS = ("name", "filename", "file", "image", "picture")

Readings = dict[str, dict[str, float | None]]


def read_table(content: bytes) -> tuple[Readings, int]:
    """The readings by lower-case name, and how many rows had a value dropped."""
    try:
        sheet = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0)
        cells = [[str(cell).strip().removesuffix(".0") for cell in row] for row in sheet.to_python(False)]
    except CalamineError:
        raise InputError("It is not a workbook that can be read.") from None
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
        if found := variable_named(heading):
            columns.setdefault(found[0], Column(place, heading, found[1]))
    return columns


def _readings(rows: pd.DataFrame, name_column: int, columns: dict[str, Column]) -> tuple[Readings, int]:
    if rows.empty:
        raise InputError("It has no rows below its headings.")
    parsed = {name: parse_values(rows[column.position], name, column) for name, column in columns.items()}
    table = pd.DataFrame({name: values for name, (values, _) in parsed.items()}).astype(object)
    records: list[Any] = table.where(table.notna(), None).to_dict("records")
    readings: Readings = {}
    for line, picture, values in zip(rows.index, rows[name_column], records, strict=True):
        if readings.setdefault(picture.lower(), values) != values:
            raise InputError(f"Line {line} gives {picture!r} other values than an earlier line does.")
    return readings, int(pd.concat([dropped for _, dropped in parsed.values()], axis=1).any(axis=1).sum())

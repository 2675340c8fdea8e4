"""From the bytes of a log to a table of text."""

import csv
import io
from itertools import islice, starmap, zip_longest

import pandas as pd

from ml.errors import InputError
from webapp.weather.logs.columns import is_header, is_units_row, with_unit

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 50


def read_table(content: bytes) -> tuple[list[str], pd.DataFrame, dict[int, str]]:
    """The headings, the rows below them indexed by line number, and why any line is refused."""
    if b"\0" in content[:1000]:
        raise InputError("This is a workbook, UTF-16 or no text at all. Save the log as CSV in UTF-8.")
    try:
        # In older encodings, only signs such as ° are lost, and headings are read without them.
        return _split(content.decode("utf-8-sig", errors="replace"))
    except csv.Error as error:
        raise InputError(f"This is not a CSV file: {error}.") from None


def _split(text: str) -> tuple[list[str], pd.DataFrame, dict[int, str]]:
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        if headings := next(filter(is_header, islice(reader, MAX_TITLE_ROWS)), None):
            break
    else:
        first_line = text.strip().partition("\n")[0].strip()[:200]
        raise InputError(
            "No heading row names a time and at least one of temperature, humidity, pressure and wind speed. "
            + (f"The file begins: {first_line!r}" if first_line else "The file is empty.")
        )
    headings = [heading.strip() for heading in headings]
    while not headings[-1]:
        headings.pop()
    rows, refused, width = {}, {}, len(headings)
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        if any(cells[width:]):
            # A decimal comma among commas would shift every later value into the wrong column.
            refused[reader.line_num] = f"It has more cells than the {width} headings."
        elif not rows and is_units_row(cells):
            headings = list(starmap(with_unit, zip_longest(headings, cells[:width], fillvalue="")))
        elif any(cells) and cells[:width] != headings:
            rows[reader.line_num] = (cells + [""] * width)[:width]
    return headings, pd.DataFrame(list(rows.values()), list(rows), range(width), dtype=str), refused

"""CSV as people save it, and as spreadsheets open it."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from ml.errors import InputError

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 50


class Sheet(NamedTuple):
    headings: list[str]
    body: io.StringIO
    delimiter: str
    first_line: int


def open_sheet(content: bytes, is_header: Callable[[list[str]], bool], expected: str) -> Sheet:
    """Find the heading row. `expected` says what it must name. Reading on may raise `csv.Error`."""
    if b"\0" in content[:1000]:
        raise InputError("This is a workbook, UTF-16 or no text at all. Save it as CSV in UTF-8.")
    # In older encodings, only signs such as ° are lost, and headings are read without them.
    text = content.decode("utf-8-sig", errors="replace")
    for delimiter in DELIMITERS:
        stream = io.StringIO(text, newline="")
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
        if headings := next(filter(is_header, islice(reader, MAX_TITLE_ROWS)), None):
            return Sheet([one.strip() for one in headings], stream, delimiter, reader.line_num + 1)
    first_line = text.strip().partition("\n")[0].strip()[:200]
    raise InputError(
        f"No heading row names {expected}. "
        + (f"The file begins: {first_line!r}" if first_line else "The file is empty.")
    )


def heading_row(headings: Iterable[str]) -> bytes:
    # Without the mark, Excel misreads all but ASCII.
    return codecs.BOM_UTF8 + csv_bytes([headings])


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

"""From the bytes of a log to lines of cells. Which line holds the headings is for `finding` to tell."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ml.errors import InputError
from webapp.core import archives, workbooks
from webapp.core.csv_files import DELIMITERS
from webapp.weather.logs import metar
from webapp.weather.logs.mapping import Mapping, how_to_settle

MAX_BYTES, MAX_ROWS, MAX_LINE = 300_000_000, 3_000_000, 100_000
TOP = 100
TOO_LARGE = f"The log is larger than {MAX_BYTES // 1_000_000} MB. Split it."
TOO_LONG = f"The log has more than {MAX_ROWS:,} lines. Split it."
OPEN_QUOTE = re.compile(r'(?:^|[,;\t])"[^"]*$')
HALF_DAY = re.compile(r"(?<=:\d\d) (?=[AaPp][Mm]?\b)")


@dataclass
class Table:
    lines: Sequence[Any]
    split: Callable[[Any], list[str]] = list
    sheet: str = ""
    # What is known of a table that was made from another kind of file.
    title: str = ""
    refused: dict[int, str] = field(default_factory=dict)
    first_number: int = 1

    @property
    def is_spaced(self) -> bool:
        return self.split is _by_spaces

    def cells(self, index: int) -> list[str]:
        return [cell.strip() for cell in self.split(self.lines[index])]

    def above(self, index: int) -> list[str]:
        """For each cell of a line, what stands over it."""
        if not self.is_spaced:
            return [*self.cells(index - 1), *[""] * len(self.cells(index))][: len(self.cells(index))]
        over, under = (list(re.finditer(r"\S+", self.lines[one])) for one in (index - 1, index))
        return [
            " ".join(top[0] for top in over if top.start() < one.end() and one.start() < top.end())
            for one in under
        ]


def tables_in(content: bytes, mapping: Mapping) -> Iterator[Table]:
    """Each way to see the file as a table: by sheet, or by delimiter."""
    if len(content) > MAX_BYTES:
        raise InputError(TOO_LARGE)
    if workbooks.is_workbook(content):
        for name, rows in workbooks.sheets(content, only=mapping.sheet):
            yield Table(rows, workbooks.as_texts, name)
    elif content.startswith(archives.SIGNATURE):
        yield from tables_in(_only_log(content), mapping)
    elif content.startswith(b"CDF"):
        from webapp.weather.logs.netcdf import rows_of  # Only now, as it loads scipy.

        yield Table(rows_of(content, MAX_ROWS), title="NetCDF", first_number=-1)
    elif content.startswith(b"\x89HDF"):
        raise InputError("This is NetCDF-4 or HDF5. Convert it to classic NetCDF or to CSV.")
    else:
        lines = _lines(content, mapping.encoding)
        if metar.are_reports(lines[:TOP]):
            reports, refused = metar.rows_of(lines)
            yield Table(reports, title="METAR", refused=refused, first_number=0)
        else:
            yield from (Table(lines, partial(_by_delimiter, one)) for one in DELIMITERS)
            yield Table(lines, _by_spaces)


def _lines(content: bytes, encoding: str) -> list[str]:
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_ROWS:
        raise InputError(TOO_LONG)
    # In most older encodings only signs such as ° are lost, and headings are read without them.
    text = content.decode(encoding or "utf-8-sig", errors="replace")
    if "\0" in text[:1000]:
        raise InputError(
            "This is UTF-16, or no text at all. Save it as CSV in UTF-8 if you can. "
            f"{how_to_settle(encoding='utf-16')}"
        )
    # A logger that loses power leaves NULs behind.
    lines = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if max(map(len, lines)) > MAX_LINE:
        raise InputError(f"A line has more than {MAX_LINE:,} characters, so this is no table.")
    for index, line in enumerate(lines[:TOP]):
        # A spreadsheet's heading may have a line break in it.
        for later in range(index + 1, min(index + TOP, len(lines))) if not re.match(r'"?\d', line) else ():
            if not (lines[index].count('"') % 2 and OPEN_QUOTE.search(lines[index])):
                break
            lines[index], lines[later] = f"{lines[index]} {lines[later]}", ""
    return lines


def _by_delimiter(delimiter: str, line: str) -> list[str]:
    """Each line is read alone, or a stray quote in a remark would swallow all that follow."""
    if '"' not in line:
        return line.split(delimiter)
    return next(csv.reader([line[:MAX_LINE]], delimiter=delimiter, skipinitialspace=True))


def _by_spaces(line: str) -> list[str]:
    return HALF_DAY.sub("", line).split()


def _only_log(content: bytes) -> bytes:
    """DWD packs its product with files that describe it."""
    with archives.opened(io.BytesIO(content)) as archive:
        entries = archives.files_in(archive)
        products = [one for one in entries if one.filename.startswith("produkt_")]
        if len(products or entries) != 1:
            raise InputError("This zip does not hold exactly one log. Unpack it, and import each file.")
        [entry] = products or entries
        if entry.file_size > MAX_BYTES:
            raise InputError(TOO_LARGE)
        with archives.entry_of(archive, entry) as file:
            inner = file.read(MAX_BYTES)
    if zipfile.is_zipfile(io.BytesIO(inner)) and not workbooks.is_workbook(inner):
        raise InputError(archives.NESTED)
    return inner

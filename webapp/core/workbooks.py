"""Reading users' Excel workbooks within limits."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from ml.errors import InputError
from webapp.core import archives

MAX_UNPACKED_BYTES, MAX_CELLS = 1_000_000_000, 30_000_000
OLD_SIGNATURE = b"\xd0\xcf\x11\xe0"
UNREADABLE = "It is not a workbook that can be read, or it is locked with a password."


def is_workbook(content: bytes) -> bool:
    if not content.startswith(archives.SIGNATURE):
        return content.startswith(OLD_SIGNATURE)
    with archives.opened(io.BytesIO(content)) as archive:
        return "xl/workbook.xml" in archive.namelist()


def sheets(
    content: bytes, only: str = "", max_cells: int = MAX_CELLS
) -> Iterator[tuple[str, list[list[Any]]]]:
    """Each sheet's name and rows, from its first row on."""
    if not is_workbook(content):
        raise InputError(UNREADABLE)
    if content.startswith(archives.SIGNATURE):
        _check_size(content, max_cells)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if only and only not in book.sheet_names:
            raise InputError(f"There is no sheet {only!r}. Sheets: {', '.join(book.sheet_names)}.")
        for name in [only] if only else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            yield name, sheet.to_python(skip_empty_area=False)
    except CalamineError:
        raise InputError(UNREADABLE) from None


def as_texts(row: Sequence[Any]) -> list[str]:
    return [cell if type(cell) is str else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, time):
        return _text(datetime.combine(date.min, cell))[-8:]
    if isinstance(cell, datetime):
        # Excel keeps times as fractions of a day, which can fall a hair short of their second.
        return str((cell + timedelta(milliseconds=500)).replace(microsecond=0))
    return str(cell).removesuffix(".0")


def _check_size(content: bytes, max_cells: int) -> None:
    """A sheet is held as a full rectangle, so one stray cell in a far corner would take all memory."""
    with archives.opened(io.BytesIO(content)) as archive:
        if sum(one.file_size for one in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError("The workbook unpacks to more than 1 GB. Split it, or save it as CSV.")
        cells = 0
        for entry in (one for one in archive.infolist() if one.filename.endswith(".xml")):
            rows = columns = 0
            with archives.entry_of(archive, entry) as file:
                while chunk := file.read(2**22) + file.readline(200):
                    rows = max([rows, *map(int, re.findall(rb'<(?:\w+:)?row [^>]*?\br="(\d{1,9})"', chunk))])
                    letters = set(re.findall(rb' r="([A-Z]{1,4})\d+"[^>/]*>', chunk))
                    columns = max([columns, *map(_column_number, letters)])
            cells += rows * columns
    if cells > max_cells:
        raise InputError(f"The workbook's sheets span more than {max_cells:,} cells. Delete what is no data.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))

"""The text of a log's columns, by role and line."""

from itertools import chain, islice
from operator import itemgetter

import numpy as np
import pandas as pd

from ml.errors import InputError
from webapp.weather.logs.layout import Column, Layout, is_wordy
from webapp.weather.units import squash

AT_ONCE = 500
MAX_STRAYS_CHECKED = 2000


def read_cells(layout: Layout, columns: dict[str, Column]) -> tuple[dict[str, pd.Series], dict[int, str]]:
    """Also gives, by line, why a row was left out."""
    table, width = layout.table, len(layout.headings)
    positions = sorted({one.position for one in columns.values()})
    needed, pick = positions[-1] + 1, itemgetter(*positions, 0)
    texts: list[list[str]] = [[] for _ in positions]
    numbers, refused, short, has_blank_end = [], dict(table.refused), {}, False
    rows = enumerate(
        map(table.split, islice(table.lines, layout.start, None)), layout.start + table.first_number
    )
    for first in rows:
        picked = []
        for number, cells in chain([first], islice(rows, AT_ONCE)):
            # A cell too many or too few would shift values into the wrong columns.
            if needed <= len(cells) <= width or (len(cells) > width and not "".join(cells[width:]).strip()):
                numbers.append(number)
                picked.append(pick(cells))
                if len(cells) < width:
                    short[number] = len(cells)
                elif not cells[width - 1]:
                    has_blank_end = True
            elif "".join(cells).strip():
                refused[number] = f"It has {len(cells)} cells, but there are {width} headings."
        for column, more in zip(texts, zip(*picked, strict=True), strict=False):
            column.extend(map(str.strip, more))
    index = pd.Index(np.array(numbers, dtype=int))
    series = {at: pd.Series(one, index, dtype=object) for at, one in zip(positions, texts, strict=True)}
    # Some programs leave out empty cells at the end. But where the last always has a value, one is lost.
    if short and 2 * len(short) <= len(numbers) and not has_blank_end:
        refused |= {
            number: f"It has {count} cells, but there are {width} headings."
            for number, count in short.items()
        }
        series = {at: one.drop(list(short)) for at, one in series.items()}
    return {role: _part(series[one.position], one.part, layout) for role, one in columns.items()}, refused


def harmless(layout: Layout, lines: list[int]) -> set[int]:
    """Of lines that hold no reading, those that are blank or repeat the head of the file."""
    table = layout.table
    head = {_key(table.cells(one)) for one in range(layout.start)} | {()}
    names, found = set(map(squash, layout.headings)) - {""}, set()
    for count, line in enumerate(lines):
        cells = table.cells(line - table.first_number)
        if not any(cells) or (count < MAX_STRAYS_CHECKED and _key(cells) in head):
            found.add(line)
        elif count < MAX_STRAYS_CHECKED and is_wordy(cells) and len(names.intersection(_key(cells))) > 1:
            raise InputError(
                f"Line {line} begins another table with other headings. Import each table alone."
            )
    return found - table.refused.keys()


def _key(cells: list[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(squash, cells)))


def _part(text: pd.Series, part: int, layout: Layout) -> pd.Series:
    def value(cell: str) -> str:
        own, quality = [*cell.split(","), *[""] * (part + 1)][part - 1 : part + 1]
        return f"{own} (marked as suspect)" if quality in layout.format.bad_quality else own

    return text.map({one: value(one) for one in text.unique()}).astype(object) if part else text

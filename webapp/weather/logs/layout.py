"""Where a log's headings are, and which column has which role. `finding` works that out."""

import hashlib
import re
from dataclasses import dataclass, field

from webapp.weather.logs.formats import Format
from webapp.weather.logs.tables import Table
from webapp.weather.units import squash

PLAIN = Format("", (), {})
NUMBER, DATE_OR_CLOCK = re.compile(r"[-+−]?\d[\d.,]*"), re.compile(r"\d+[-/.:]\d+[-/.:]?\d|\d{8}")
REFERENCE = re.compile(r"(.*?)(?:\[(\d)\])?")


@dataclass(frozen=True)
class Column:
    position: int
    heading: str
    unit: str = ""  # As the file states it, if it does.
    part: int = 0  # Of a cell that packs several values, from 1.


@dataclass
class Layout:
    table: Table
    index: int  # Of the line of headings.
    headings: list[str]
    format: Format = PLAIN
    start: int = 0  # Of the data.
    columns: dict[str, Column] = field(default_factory=dict)
    zone: str = ""
    abbreviation: str = ""  # Of a zone, in the time's heading.
    date_order: str = ""
    # What keeps it from being read, until the mapping settles it.
    questions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def signature(self) -> str:
        """Files with the same one take the same mapping. Units in a row of their own count too."""
        lines = [self.headings, *map(self.table.cells, range(self.index + 1, self.start))]
        return hashlib.sha256(repr([[*filter(None, map(squash, one))] for one in lines]).encode()).hexdigest()

    @property
    def references(self) -> list[str]:
        """What a mapping calls each column."""
        names = list(map(squash, self.headings))
        return [
            one if name and names.count(name) == 1 else f"#{at}"
            for at, (one, name) in enumerate(zip(self.headings, names, strict=True), 1)
        ]

    def first_cells(self) -> list[str]:
        """Of the data."""
        return self.table.cells(self.start) if self.start < len(self.table.lines) else []

    def units_row(self) -> list[str]:
        """What stands between the headings and the data, with a cell for every column."""
        rows = (cells for at in range(self.index + 1, self.start) if any(cells := self.table.cells(at)))
        return next(rows, []) + [""] * len(self.headings)

    def reference(self, role: str) -> str:
        column = self.columns[role]
        return self.references[column.position] + (f"[{column.part}]" if column.part else "")

    def find(self, reference: str) -> Column | None:
        found = REFERENCE.fullmatch(reference.replace("\n", " "))
        assert found
        for heading, part in ((reference, 0), (found[1], int(found[2] or 0))):
            numbered = [f"#{at}" for at in range(1, len(self.headings) + 1)]
            for wanted, names in (
                (heading, numbered),
                (heading, self.headings),
                (squash(heading) or None, [*map(squash, self.headings)]),
            ):
                if wanted in names:
                    return Column(names.index(wanted), self.headings[names.index(wanted)], part=part)
        return None


def is_wordy(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return not any(map(DATE_OR_CLOCK.match, filled)) and 2 * sum(
        bool(NUMBER.fullmatch(one)) for one in filled
    ) < max(len(filled), 1)

"""Where a log's headings are, and which column has which role."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta, timezone
from itertools import pairwise

from ml.errors import InputError
from webapp.weather.logs.formats import FORMATS, Format
from webapp.weather.logs.headings import ABBREVIATION, Meaning, meaning_of, zone_in
from webapp.weather.logs.mapping import NUMERIC, ROLES, TIME_ROLES, Mapping, how_to_settle
from webapp.weather.logs.tables import TOP, Table, tables_in
from webapp.weather.units import squash, unit_named
from webapp.weather.variables import VARIABLES
from webapp.weather.zones import zone_names

PLAIN = Format("", (), {})
NUMBER, DATE_OR_CLOCK = re.compile(r"[-+−]?\d[\d.,]*"), re.compile(r"\d+[-/.:]\d+[-/.:]?\d|\d{8}")
CLOCK_ALONE = re.compile(r"[\d:]{1,8}(?: ?[AaPp][Mm])?")
REFERENCE = re.compile(r"(.*?)(?:\[(\d)\])?")
# What a row of units may hold and still say nothing.
NO_UNIT = ("", "unitless", "none", "deg", "degrees", "avg", "smp", "mean")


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


def lay_out(content: bytes, mapping: Mapping) -> Layout:
    """Headings that mean nothing to us are no failure here, since a mapping can explain them."""
    tables = list(tables_in(content, mapping))
    scored = [(_score(one, mapping), one) for table in tables for one in _candidates(table, mapping)]
    if not scored:
        first = next(
            (
                " ".join(cells)
                for one in tables
                for at in range(min(len(one.lines), TOP))
                if any(cells := one.cells(at))
            ),
            "",
        )
        raise InputError(
            f"No row of headings was found. The file begins: {first[:200]!r}"
            if first
            else "The file is empty."
        )
    _, layout = max(scored, key=lambda pair: pair[0])
    if others := {
        one.table.sheet: None
        for score, one in scored
        if score[2] > 1 and one.table.sheet != layout.table.sheet
    }:
        layout.notes.append(
            f"Only the sheet {layout.table.sheet!r} was read, not {', '.join(map(repr, others))}. "
            f"{how_to_settle(sheet=next(iter(others)))}"
        )
    _assign(layout, mapping)
    _read_statements(layout)
    return layout


def is_wordy(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return not any(map(DATE_OR_CLOCK.match, filled)) and 2 * sum(
        bool(NUMBER.fullmatch(one)) for one in filled
    ) < max(len(filled), 1)


def _candidates(table: Table, mapping: Mapping) -> Iterator[Layout]:
    indices = [mapping.header_line - table.first_number] if mapping.header_line else range(TOP)
    for index in (one for one in indices if 0 <= one < len(table.lines)):
        cells = table.cells(index)
        if sum(map(bool, cells)) < 2 or not (mapping.header_line or is_wordy(cells)):
            continue
        width = max(at for at, cell in enumerate(cells, 1) if cell)
        later = range(index + 1, min(index + TOP, len(table.lines)))
        start = next((one for one in later if not is_wordy(table.cells(one))), index + 1)
        yield Layout(table, index, cells[:width], _format_of(cells), start)
        if index:
            joined = [f"{over} {one}".strip() for over, one in zip(table.above(index), cells, strict=True)]
            if (known := _format_of(joined)).has_two_heading_lines:
                yield Layout(table, index, joined[:width], known, start)


def _format_of(headings: list[str]) -> Format:
    names = set(map(squash, headings))
    marked = (one for one in FORMATS if names.issuperset(map(squash, one.marks)))
    return next((one for one in marked if names & _measured_headings(one)), PLAIN)


def _measured_headings(known: Format) -> set[str]:
    choices = (one for role, own in known.columns.items() if role in NUMERIC for one in own.split("|"))
    return {squash(re.split(r" \(|\[", one)[0]) for one in choices}


def _score(layout: Layout, mapping: Mapping) -> tuple[int, bool, int, bool, int]:
    """Of equals, the first is taken."""
    named = sum(
        bool(one and not one.startswith("#") and layout.find(one)) for one in mapping.columns.values()
    )
    roles = {meaning.role for one in layout.headings if (meaning := meaning_of(one))}
    below = layout.table.cells(layout.start) if layout.start < len(layout.table.lines) else []
    fits = len(below) >= len(layout.headings) and not any(below[len(layout.headings) :])
    # Any sentence can be split at its spaces, so that counts only if the data can be too.
    count = len(roles) if fits or not layout.table.is_spaced else 0
    return named, layout.format is not PLAIN, count + 100 * (fits and count > 1), fits, len(layout.headings)


def _assign(layout: Layout, mapping: Mapping) -> None:
    chosen = {}
    for role, reference in mapping.columns.items():
        if reference and (column := layout.find(reference)):
            chosen[role] = column
        elif reference:
            layout.questions.append(f"The mapping names the column {reference!r}, which is not there.")
    taken = {(one.position, one.part) for one in chosen.values()}
    for role, found in (_known if layout.format is not PLAIN else _guessed)(layout).items():
        free = [one for one in found if (one.position, one.part) not in taken]
        if role in chosen:
            # The format knows the column's unit, which its heading may not say.
            chosen[role] = next((one for one in found if replace(one, unit="") == chosen[role]), chosen[role])
        if role in mapping.columns or not free:
            continue
        if len(free) > 1 and role in (*TIME_ROLES, *VARIABLES):
            first, second, title = free[0].heading, free[1].heading, ROLES[role].lower()
            both = f"The columns {first!r} and {second!r} both look like the {title}."
            layout.questions.append(
                f"{both} {how_to_settle(columns={role: layout.references[free[0].position]})}"
            )
        layout.columns[role] = free[0]
    layout.columns |= chosen


def _known(layout: Layout) -> dict[str, list[Column]]:
    found = {}
    for role, choices in layout.format.columns.items():
        for choice in reversed(choices.split("|")):
            heading, _, unit = choice.rstrip(")").partition(" (")
            if column := layout.find(heading):
                found[role] = [replace(column, unit=unit)]
    return found


def _guessed(layout: Layout) -> dict[str, list[Column]]:
    """For each role, the columns of the best rank."""
    units, table = _units_row(layout), layout.table
    first = (table.cells(layout.start) if layout.start < len(table.lines) else []) + [""] * len(
        layout.headings
    )
    has_zoned_date = any(one and one.role == "date" and one.zone for one in map(meaning_of, layout.headings))
    ranked: dict[str, list[tuple[float, Column]]] = defaultdict(list)
    for position, heading in enumerate(layout.headings):
        if meaning := meaning_of(heading) or (
            units[position] and meaning_of(f"{heading} ({units[position]})")
        ):
            # A time of day in UTC does not go with a local date, so a local time is taken first.
            is_bare = meaning.role == "time" and meaning.zone and CLOCK_ALONE.fullmatch(first[position])
            ranked[meaning.role].append(
                (1 if is_bare and not has_zoned_date else meaning.rank, Column(position, heading))
            )
    return {
        role: [column for rank, column in own if rank == min(one for one, _ in own)]
        for role, own in ranked.items()
    }


def _units_row(layout: Layout) -> list[str]:
    rows = (cells for at in range(layout.index + 1, layout.start) if any(cells := layout.table.cells(at)))
    return next(rows, []) + [""] * len(layout.headings)


def _read_statements(layout: Layout) -> None:
    """The units, the zone and the order of dates that the file itself states."""
    under, zones = _units_row(layout), {}
    for role, column in layout.columns.items():
        meaning, below = meaning_of(column.heading) or Meaning(""), under[column.position]
        if role in NUMERIC:
            layout.columns[role] = replace(column, unit=_stated_unit(role, column, meaning, below, layout))
        elif role in TIME_ROLES:
            zones[role] = meaning.zone or zone_in(column.heading) or zone_in(below)
            layout.date_order = layout.date_order or meaning.date_order
            if found := ABBREVIATION.search(f"{column.heading} {below}"):
                layout.abbreviation = found[0]
    layout.zone = next(filter(None, map(zones.get, TIME_ROLES)), "") or _zone_above(layout)
    layout.date_order = layout.date_order or layout.format.date_order


def _stated_unit(role: str, column: Column, meaning: Meaning, below: str, layout: Layout) -> str:
    units, said = NUMERIC[role].units, [column.unit, meaning.unit, below]
    # A heading that only the mapping explains may still end in its unit.
    is_foreign = not meaning.role and layout.format is PLAIN
    bracketed, last = (
        re.search(r"[(\[]([^(\[]*)[)\]]$", column.heading),
        re.search(r"(?:_| (?=\S\S))([^_ ]+)$", column.heading),
    )
    said += [found[1] for found in (bracketed, last) if found and is_foreign]
    if unit := next(filter(None, (unit_named(one, units) for one in said if one)), ""):
        return unit
    # A unit that we do not know must not pass for none.
    unknown = bracketed[1] if bracketed and is_foreign else below
    return "" if squash(unknown) in NO_UNIT or len(units) < 3 else unknown


def _zone_above(layout: Layout) -> str:
    """From a title, or from the table of facts about the site with which Open-Meteo begins."""
    rows = [cells for index in range(layout.index) if any(cells := layout.table.cells(index))]
    for names, values in pairwise(rows):
        facts = dict(zip(map(squash, names), values, strict=False))
        if "locationid" in facts and "utcoffsetseconds" in facts:
            layout.questions.append("This Open-Meteo file holds several places. Download each alone.")
        elif re.fullmatch(r"-?(?:[1-4]?\d{1,4}|50400)", seconds := facts.get("utcoffsetseconds", "")):
            return str(timezone(timedelta(seconds=int(seconds))))
    for text in map(" ".join, rows):
        if found := re.search(r"time ?zone\b[\s:=>-]*(.*)", text, re.I):
            name = found[1].partition(" ")[0]
            if zone := name if "/" in name and name in zone_names() else zone_in(found[1]):
                return zone
    return ""

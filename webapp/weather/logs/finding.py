"""Finding a log's row of headings, and giving each column its role."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ml.errors import InputError
from webapp.weather.logs.formats import FORMATS, Format
from webapp.weather.logs.headings import meaning_of
from webapp.weather.logs.layout import PLAIN, Column, Layout, is_wordy
from webapp.weather.logs.mapping import NUMERIC, ROLES, TIME_ROLES, Mapping, how_to_settle
from webapp.weather.logs.statements import read_statements
from webapp.weather.logs.tables import TOP, Table, tables_in
from webapp.weather.units import squash
from webapp.weather.variables import VARIABLES

CLOCK_ALONE = re.compile(r"[\d:]{1,8}(?: ?[AaPp][Mm])?")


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
    read_statements(layout)
    return layout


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
    below = layout.first_cells()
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
    units, first = layout.units_row(), layout.first_cells() + [""] * len(layout.headings)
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

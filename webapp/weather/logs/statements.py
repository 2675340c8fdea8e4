"""The units, the zone and the order of dates that a log itself states."""

import re
from dataclasses import replace
from datetime import timedelta, timezone
from itertools import pairwise

from webapp.weather.logs.headings import ABBREVIATION, Meaning, meaning_of, zone_in
from webapp.weather.logs.layout import PLAIN, Column, Layout
from webapp.weather.logs.mapping import NUMERIC, TIME_ROLES
from webapp.weather.units import squash, unit_named
from webapp.weather.zones import zone_names

# What a row of units may hold and still say nothing.
NO_UNIT = ("", "unitless", "none", "deg", "degrees", "avg", "smp", "mean")


def read_statements(layout: Layout) -> None:
    under, zones = layout.units_row(), {}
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

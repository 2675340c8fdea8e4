"""All of a log's columns of values, whose units bear on each other."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ml.errors import InputError
from webapp.weather.logs import metar
from webapp.weather.logs.layout import PLAIN, Layout
from webapp.weather.logs.mapping import DEW_POINT, NUMERIC, Mapping
from webapp.weather.logs.values import MISSING, Hints, parse_values, relative_humidity
from webapp.weather.variables import DUST, PRESSURES, VARIABLES

# Pressure's unit shows in its values, and then tells whether the others can be taken for metric.
IN_ORDER = (*PRESSURES, *(name for name in NUMERIC if name not in PRESSURES))
GOES_WITH = {DEW_POINT: "temperature_c", "wind_gust_ms": "wind_speed_ms"}
IMPERIAL = {"inHg", "°F", "mph"}


@dataclass
class Measures:
    columns: dict[str, pd.Series] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, pd.Series] = field(default_factory=dict)
    questions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_measures(cells: dict[str, pd.Series], layout: Layout, mapping: Mapping) -> Measures:
    found, missing = Measures(), {*layout.format.missing, *mapping.missing}
    for name in (one for one in IN_ORDER if one in cells):
        column = layout.columns[name]
        column = replace(column, unit=column.unit or _unit_of_format(name, layout, found))
        hints = Hints(mapping.units.get(name, ""), _usual_unit(name, layout, found), missing)
        try:
            values = parse_values(cells[name], name, column, hints)
        except InputError as error:
            # The rest of a log is worth having without these.
            is_needed = name in VARIABLES or name in mapping.columns or name in mapping.units
            (found.questions if is_needed else found.notes).append(
                f"{'' if is_needed else 'Left out: '}{error}"
            )
            continue
        found.columns[name], found.dropped[name] = values.numbers, values.dropped
        if values.numbers.notna().any():
            found.units[name] = values.unit
        found.notes += filter(None, [values.note])
    if DUST in cells:
        is_numbered = layout.columns[DUST].heading == "MW1"
        found.columns[DUST] = cells[DUST].map(dict(_dust(cells[DUST], is_numbered))).astype(object)
    _derive_humidity(found)
    return found


def _unit_of_format(name: str, layout: Layout, found: Measures) -> str:
    pressures = {found.units[one] for one in PRESSURES if one in found.units}
    sets = layout.format.units
    fitting = [one for one in sets if one["hPa"] in pressures] if len(sets) > 1 else sets
    return fitting[0].get(NUMERIC[name].unit, "") if len(fitting) == 1 else ""


def _usual_unit(name: str, layout: Layout, found: Measures) -> str:
    if name in GOES_WITH and GOES_WITH[name] in found.units:
        return found.units[GOES_WITH[name]]
    if len(NUMERIC[name].units) < 3:
        return NUMERIC[name].unit
    stated = {one.unit for one in layout.columns.values()}
    may_be_metric = not (layout.format is not PLAIN or IMPERIAL & {*found.units.values(), *stated})
    return NUMERIC[name].unit if may_be_metric and name not in (*PRESSURES, "visibility_m") else ""


def _dust(text: pd.Series, is_numbered: bool) -> Iterator[tuple[str, str | float]]:
    for cell in text.unique():
        word = cell.strip()
        if word.isdecimal():
            # Other tables of numbers give the same ones other meanings.
            yield cell, metar.DUST_NUMBERS.get(int(word[:3]), "") if is_numbered else np.nan
        else:
            yield cell, np.nan if word.lower() in MISSING else metar.dust_in(word)


def _derive_humidity(found: Measures) -> None:
    dew_point = found.columns.pop(DEW_POINT, None)
    if dew_point is None or "temperature_c" not in found.columns:
        return
    derived = relative_humidity(found.columns["temperature_c"], dew_point)
    measured = found.columns.get("humidity_pct", derived * np.nan)
    if count := int((measured.isna() & derived.notna()).sum()):
        found.columns["humidity_pct"] = measured.fillna(derived)
        found.notes.append(f"Readings whose humidity was derived from the dew point: {count:,}.")

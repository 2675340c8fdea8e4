"""One column of numbers, in skysift's units."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ml.errors import InputError
from webapp.weather.logs.layout import Column
from webapp.weather.logs.mapping import NUMERIC, how_to_settle
from webapp.weather.units import TENTHS, unit_named
from webapp.weather.variables import PRESSURES

MISSING = {
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "m",
    "inf",
    "-inf",
    "vrb",
    "var",
    "variable",
    "missing",
    "缺测",
}
# Never a measurement, whatever the unit.
NEGATIVE_MARKERS = (-99, -99.9, -99.99, -999, -999.9, -9999, -9999.9, -99999, -6999, -7999, -32767, -32768)
# Markers only where they could not be real: 999.9 hPa and 9999 m are.
HIGH_MARKERS = (99, 99.9, 990, 999, 999.9, 9999, 9999.9, 99999, 999999, 6999, 7999, 32766, 32767, 65535)
HIGHEST_WIND = 98
COMPASS = ["n", "nne", "ne", "ene", "e", "ese", "se", "sse", "s", "ssw", "sw", "wsw", "w", "wnw", "nw", "nnw"]
# No station's air is this hot half of the time, so a column without a unit may be in °F.
HOTTEST_MEDIAN = 42


class Hints(NamedTuple):
    chosen: str = ""  # By the mapping.
    usual: str = ""  # For a column that states no unit, if one can be assumed.
    missing: Collection[str] = ()


class Values(NamedTuple):
    numbers: pd.Series  # NaN where there is none.
    dropped: pd.Series  # Which cells held something that could not be used.
    unit: str
    note: str = ""


def parse_values(text: pd.Series, name: str, column: Column, hints: Hints) -> Values:
    # A long log repeats a few thousand values, so each is read once.
    codes, distinct = pd.factorize(text)
    stated = column.unit or _unit_in_cells(distinct, name)
    # Visibility of 9.000 m has no decimals, unless others in its column have them.
    is_metres = name == "visibility_m" and (hints.chosen or stated) == "m"
    groups_thousands = name in PRESSURES or (
        is_metres and not any(re.match(r"(?:\d{3,}|0)[.,]", one) for one in distinct)
    )
    cells = [_cell(one, name, stated, groups_thousands, hints.missing) for one in distinct]
    raw, is_absent = np.array(cells, dtype=float), np.array([one is None for one in cells], dtype=bool)
    counts = np.bincount(codes, minlength=len(distinct)) * ~is_absent
    unit, note = _unit(raw, counts, name, column.heading, stated, hints)
    values = _converted(raw, name, unit)
    is_absent |= _is_marker(raw, values, name)
    usable = _is_plausible(values, name) & ~is_absent
    values = np.where(usable, values % 360 if name == "wind_direction_deg" else values, np.nan)
    return Values(
        pd.Series(values[codes], text.index), pd.Series((~usable & ~is_absent)[codes], text.index), unit, note
    )


def relative_humidity(temperature: pd.Series, dew_point: pd.Series) -> pd.Series:
    """Over water, by Magnus's formula. Rounding can put the dew point a little higher."""
    exponent = 17.62 * (dew_point / (243.12 + dew_point) - temperature / (243.12 + temperature))
    return (100 * np.e**exponent).clip(upper=100).round(1).where(dew_point <= temperature + 1)


def _unit_in_cells(distinct: Collection[str], name: str) -> str:
    endings = {
        found[1] for one in distinct if (found := re.fullmatch(r"[-+−]?\d[\d.,\s]*([^\d.,\s].*)", one))
    }
    units = {unit_named(one, NUMERIC[name].units) for one in endings} - {""}
    return units.pop() if len(units) == 1 else ""


def _cell(text: str, name: str, unit: str, groups_thousands: bool, missing: Collection[str]) -> float | None:
    """None if it is marked as missing, and NaN if it is not a number."""
    word = unicodedata.normalize("NFKC", text).replace("−", "-").strip().lower()
    if word in MISSING or text.strip() in missing or not word.strip("-–—*/.?"):
        return None
    if word in ("calm", "c", "静风") and name.startswith("wind"):
        return None if name == "wind_direction_deg" else 0
    if name == "wind_direction_deg" and (point := re.sub(r"orth|outh|ast|est|\W", "", word)) in COMPASS:
        return COMPASS.index(point) * 22.5
    found = re.fullmatch(r"([-+]?[\d.,]*\d\.?(?:e[-+]?\d+)?)(.*)", re.sub(r"[\s'’%]", "", word))  # noqa: RUF001
    # NOAA marks a variable visibility with V.
    if not found or not (
        found[2] in ("", "°")
        or (found[2], name) == ("v", "visibility_m")
        or (unit and unit_named(found[2], NUMERIC[name].units) == unit)
    ):
        return np.nan
    # Where a number has both marks, the first one groups thousands. And 1,003 is no pressure of about one.
    digits = re.sub(r"^(\d+)[.,](\d{3}[.,]\d+)$", r"\1\2", found[1])
    if groups_thousands:
        digits = re.sub(
            r"^(1)[.,](\d{3})$" if name in PRESSURES else r"^(\d\d?)[.,](\d{3})$", r"\1\2", digits
        )
    try:
        number = float(digits.replace(",", "."))
    except ValueError:
        return np.nan
    return None if number in NEGATIVE_MARKERS or number in map(_marker, missing) else number


def _marker(text: str) -> float | None:
    """ISD's markers are left as text, since 09999 is a real value there."""
    return float(text.replace(",", ".")) if re.fullmatch(r"-[\d]+(?:[.,]\d+)?|\d+[.,]\d+", text) else None


def _converted(raw: np.ndarray, name: str, unit: str) -> np.ndarray:
    factor, _, offset = NUMERIC[name].units[unit]
    return (raw.clip(-1e12, 1e12) * factor + offset).round(6)


def _is_plausible(values: np.ndarray, name: str) -> np.ndarray:
    low, high = NUMERIC[name].plausible
    return (values >= low) & (values <= high)


def _is_marker(raw: np.ndarray, values: np.ndarray, name: str) -> np.ndarray:
    is_unreal = ~_is_plausible(values, name) | ((NUMERIC[name].unit == "m/s") & (values > HIGHEST_WIND))
    return np.isin(raw, HIGH_MARKERS) & is_unreal


def _unit(
    raw: np.ndarray, counts: np.ndarray, name: str, heading: str, stated: str, hints: Hints
) -> tuple[str, str]:
    """The unit, and a note if the file does not rightly state it."""
    variable, expected = NUMERIC[name], hints.chosen or stated or hints.usual
    if expected and expected not in variable.units:
        raise _unclear(f"The unit {expected!r} of {heading!r} is not known.", name, variable.unit)
    # What may be a marker is no evidence of a unit, unless it is real in the expected one.
    counts = counts * ~_is_marker(raw, _converted(raw, name, expected or variable.unit), name)
    if not counts.any():
        return expected or variable.unit, ""
    shares = {
        unit: counts @ _is_plausible(_converted(raw, name, unit), name) / counts.sum()
        for unit in variable.units
    }
    is_whole = not (raw[counts > 0] % 1 > 0).any()
    fitting = [
        one
        for one, share in shares.items()
        if share >= max(0.5, max(shares.values()) - 0.02) and (is_whole or not one.startswith(TENTHS))
    ]
    known = np.isfinite(raw) & (counts > 0)
    typical = np.median(raw[known].repeat(counts[known])) if known.any() else np.nan
    about, title = f"Values near {typical:g} under {heading!r}", variable.title.lower()
    if expected and shares[expected] >= 0.5:
        if not hints.chosen and (rival := _rival(raw[known], typical, name, expected, bool(stated), fitting)):
            raise _unclear(f"{about} could be {rival}.", name, expected)
        is_assumed = not (hints.chosen or stated) and len(variable.units) > 2
        return expected, f"{heading!r} states no unit, and was read as {title} in {expected}." * is_assumed
    if len(fitting) == 1 and not hints.chosen and (not stated or name in PRESSURES or fitting == ["K"]):
        said = f"is said to be in {stated}" if stated else "states no unit"
        [unit] = fitting
        return unit, f"{heading!r} {said}, and was read in {unit}, as its values fit no other unit."
    if expected or not fitting:
        problem = f"Most values under {heading!r} cannot be {title} in {expected or 'any unit'}."
        raise (
            _unclear(problem, name, fitting[0])
            if fitting
            else InputError(f"{problem} {how_to_settle(columns={name: None})}")
        )
    raise _unclear(f"{about} could be {' or '.join(fitting[::-1])}.", name, fitting[0])


def _rival(
    raw: np.ndarray, typical: float, name: str, expected: str, is_stated: bool, fitting: list[str]
) -> str:
    """Another reading of values that mostly fit the expected unit, if it is as likely."""
    if name == "humidity_pct" and expected == "%" and 0 < raw.max() <= 1.05:
        return "fractions, and not per cent"
    if name == "temperature_c" and expected == "°C" and "°F" in fitting:
        is_too_hot = ("°C" not in fitting and (raw > 60).sum() > 2) or (
            typical > HOTTEST_MEDIAN and not is_stated
        )
        return "°F, and not °C" if is_too_hot else ""
    return ""


def _unclear(problem: str, name: str, example: str) -> InputError:
    return InputError(f"{problem} {how_to_settle(units={name: example})}")

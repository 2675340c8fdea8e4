"""One column of numbers, in skysift's units."""

import pandas as pd

from ml.errors import InputError
from webapp.weather.logs.columns import Column
from webapp.weather.variables import VARIABLES, Unit

MISSING = ("", "-", "--", "---", "na", "n/a", "#n/a", "nan", "null", "none", "m")
SENTINELS = (-99, -99.9, -999, -999.9, -9999, 9999, 9999.9, 99999)
# Sea-level air in mmHg, and mountain air in hPa.
MMHG_OR_HPA = (680, 800)


def parse_values(text: pd.Series, name: str, column: Column) -> tuple[pd.Series, pd.Series]:
    """The values, with NaN where there is none, and which cells had to be dropped."""
    variable, (factor, offset) = VARIABLES[name], column.unit or Unit(1)
    # A long log repeats a few thousand values, so each is read once.
    distinct = pd.Series(text.unique(), index=text.unique(), dtype=str)
    numbers = text.map(_numbers(distinct, is_pressure="hpa" in name))
    present = ~(text.isin(distinct[distinct.str.lower().isin(MISSING)]) | numbers.isin(SENTINELS))
    values = (numbers * factor + offset).round(6).where(present)
    plausible = values.between(*variable.plausible)
    if plausible.sum() < present.sum() / 2:
        line = text.index[present & ~plausible][0]
        raise InputError(
            f"Most values under {column.heading!r} cannot be {variable.title.lower()} in "
            f"{'the stated unit' if column.unit else variable.unit}, such as {text[line]!r} on line {line}. "
            "Put the right unit in the heading, and only numbers below it."
        )
    if column.unit is None:
        _refuse_doubtful_unit(values[plausible], name, column.heading)
    return values.where(plausible), present & ~plausible


def _numbers(text: pd.Series, is_pressure: bool) -> pd.Series:
    text = text.str.normalize("NFKC").str.replace("−", "-").str.replace(r"[\s'’%]", "", regex=True)  # noqa: RUF001
    # Where a number has both marks, the first one groups thousands.
    text = text.str.replace(r"^(\d+)[.,](\d{3}[.,]\d+)$", r"\1\2", regex=True)
    if is_pressure:
        # 1,003 cannot be a pressure of about one.
        text = text.str.replace(r"^1[.,](\d{3})$", r"1\1", regex=True)
    return pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)


def _refuse_doubtful_unit(values: pd.Series, name: str, heading: str) -> None:
    if name == "station_pressure_hpa" and MMHG_OR_HPA[0] <= values.median() <= MMHG_OR_HPA[1]:
        raise InputError(
            f"Values near {values.median():.0f} under {heading!r} could be mmHg or hPa. "
            f"Put the unit in the heading, as in '{heading} (hPa)'."
        )
    if name == "humidity_pct" and 0 < values.max() <= 1:
        raise InputError(f"The values under {heading!r} look like fractions. Write humidity in per cent.")

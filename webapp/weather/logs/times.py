"""The time column of a log. Where two readings are plausible, it asks instead of guessing."""

from zoneinfo import ZoneInfo

import pandas as pd

from ml.errors import InputError

OFFSET = r"(?i)(?<=\d) ?(?:Z|UTC|GMT|(?:UTC|GMT)?([+-]\d\d(?::?\d\d)?))$"
HAS_CLOCK = r"\d:\d\d|\d{8}[T _]?\d{4}"
NUMERIC_DATE = r"^(\d\d?)[./-](\d\d?)[./-](\d{4})\b"
MONTH_NAME = r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\b(?:19|20)\d\d\b"
# The century keeps out placeholders such as 9999-12-31.
YEAR_FIRST = r"(?:19|20)\d\d(?:[-/.]\d\d?[-/.]\d|\d{4})"


class ZoneNeeded(InputError):
    def __init__(self) -> None:
        super().__init__(
            "The times state no zone. Give the time zone of the log, such as UTC or Asia/Shanghai."
        )


def parse_times(text: pd.Series, stations: pd.Series, zone: ZoneInfo | None) -> pd.Series:
    """UTC times, with NaT where a row has no usable one."""
    text = _year_first(text.str.replace(r"\s+", " ", regex=True))
    # Spreadsheets write midnight as the bare date, but a file of bare dates has no times to match.
    if not text.str.contains(HAS_CLOCK).any():
        return pd.Series(pd.NaT, text.index, dtype="datetime64[us, UTC]")
    text = text.where(text.str.match(YEAR_FIRST) | text.str.contains(MONTH_NAME))
    text = text.str.replace(r"(?i)(?<=\d) ?(?:UTC|GMT)(?=[+-])|(?<=[+-]\d{4}) \(.*\)$", "", regex=True)
    has_offset = text.str.contains(HAS_CLOCK) & (text != text.str.replace(OFFSET, "", regex=True))
    times = pd.to_datetime(text.where(has_offset), format="mixed", errors="coerce", utc=True).dt.as_unit("us")
    clocks = _clocks(text[~has_offset])
    if clocks.empty:
        return times
    if zone is None:
        raise ZoneNeeded
    for _, own_clocks in clocks.groupby(stations):
        times.loc[own_clocks.index] = _localise(own_clocks, zone).dt.tz_convert("UTC")
    return times


def _year_first(text: pd.Series) -> pd.Series:
    parts = text.str.extract(NUMERIC_DATE).dropna().astype({0: int, 1: int})
    if parts.empty:
        return text
    # Dates with dots put the day first wherever they are written.
    day_first = (parts[0] > 12).any() or text[parts.index].str.match(r"\d+\.").all()
    if day_first == (parts[1] > 12).any() and (parts[0] != parts[1]).any():
        line = parts.index[parts[0] != parts[1]][0]
        raise InputError(
            f"Line {line}: {text[line]!r} could have the day or the month first. Write dates as YYYY-MM-DD."
        )
    return text.str.replace(NUMERIC_DATE, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True)


def _clocks(text: pd.Series) -> pd.Series:
    # Abbreviations such as CST stand for several zones.
    named_zone = text[text.str.contains(r"\d(?: ?[AP]M)? ?[A-Z]{2,4}T$")]
    if not named_zone.empty:
        raise InputError(
            f"Line {named_zone.index[0]}: the zone in {named_zone.iloc[0]!r} is an abbreviation. "
            "Write it as an offset such as +01:00, or leave it out and give the time zone."
        )
    # Whatever still looks like a zone was not understood, and must not pass for local time.
    text = text[~text.str.contains(r"(?i):\d\d.*(?:[+-]\d|utc|gmt|z)|(?:utc|gmt)", na=True)]
    return pd.to_datetime(text, format="mixed", errors="coerce").dropna().dt.as_unit("us")


def _localise(clocks: pd.Series, zone: ZoneInfo) -> pd.Series:
    """The hour that daylight saving repeats is told apart by the order of the rows."""
    oldest_first = clocks[::-1] if clocks.iloc[0] > clocks.iloc[-1] else clocks
    try:
        return oldest_first.dt.tz_localize(zone, ambiguous="infer", nonexistent="NaT")
    except ValueError:
        return oldest_first.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")

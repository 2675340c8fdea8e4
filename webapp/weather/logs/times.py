"""The times of a log. Where two readings are plausible, it asks instead of guessing."""

import re
from datetime import date, timedelta, timezone, tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from ml.errors import InputError
from webapp.weather.logs import clocks
from webapp.weather.logs.mapping import how_to_settle

UNIX = re.compile(r"1[0-8]\d{8}(?:\.\d+|\d{3})?")
SPREADSHEET_DAYS, SPREADSHEET_EPOCH = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?"), np.datetime64("1899-12-30")
HAS_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d+ |\d{4}[-/.年]|\w[-/.]\w+[-/.]\d{4}|^\d{8}|[A-Za-z]{3} \d")
DAY_FRACTION = re.compile(r"0(?:[.,]\d+)?")
METAR_TIME = r"(?i)\b[A-Z0-9]{4} \d\d(\d\d)(\d\d)Z\b"


class ZoneNeeded(InputError):
    def __init__(self) -> None:
        super().__init__(
            "The times state no zone. Give the time zone of the log, such as UTC or Asia/Shanghai, "
            "or an offset such as UTC+02:00 if its clock ignores daylight saving."
        )


class Written(NamedTuple):
    """By line, with NaT where a row has no usable time."""

    clocks: pd.Series  # In UTC where the time states its zone.
    is_utc: pd.Series


def joined(parts: dict[str, pd.Series]) -> pd.Series:
    """One text from the columns that a time is spread over."""
    if "am_pm" in parts:
        return joined({role: one for role, one in parts.items() if role != "am_pm"}) + " " + parts["am_pm"]
    clock, day = parts.get("time"), parts.get("date")
    if clock is not None and any(map(HAS_DATE.search, clock[clock != ""].head(20))):
        return clock
    if day is None and "year" in parts and "day_of_year" in parts:
        days = pd.to_datetime(parts["year"] + " " + parts["day_of_year"], format="%Y %j", errors="coerce")
        day = days.dt.strftime("%Y-%m-%d").fillna("")
    elif day is None and parts.keys() >= {"year", "month", "day"}:
        day = parts["year"] + "-" + parts["month"] + "-" + parts["day"]
    if clock is None and "hour" in parts:
        clock = parts["hour"] + ":" + parts["minute"].str.zfill(2) if "minute" in parts else parts["hour"]
    if clock is None or day is None:
        if (only := day if clock is None else clock) is None:
            raise InputError(f"The time is incomplete. {how_to_settle(columns={'date': '#1', 'time': '#2'})}")
        return only
    day = day.map({one: re.sub(r"[ T]0?0:00(:00)?$", "", one) for one in day.unique()})
    if any(clocks.parted(one)[0] for one in day.head(20)):
        return day
    distinct = set(clock.unique()) - {""}
    if distinct - {"0"} and all(map(DAY_FRACTION.fullmatch, distinct)):
        if all(re.fullmatch(r"0[.,][0-5]\d", one) for one in distinct):
            raise InputError(
                f"The time {min(distinct)!r} could be minutes or a fraction of a day. Write it as 06:00."
            )
        seconds = {one: round(float(one.replace(",", ".")) * 86_400) for one in distinct}
        clock = clock.map({one: str(timedelta(seconds=count)) for one, count in seconds.items()} | {"": ""})
    digits = [one for one in clock.unique() if one.isdecimal()]
    # Bare numbers are hours, unless they can only be hours and minutes run together.
    largest = max(map(int, digits), default=0)
    is_hours = (
        largest <= 24
        and all(len(one) < 3 for one in digits)
        and ("hour" in parts or "day_of_year" not in parts)
    )
    width = 2 if is_hours else 4 if largest <= 2400 else 6
    spelt = {one: ":".join(re.findall("..", one.zfill(width).ljust(4, "0"))) for one in digits}
    return (day + " " + (clock.map(lambda one: spelt.get(one, one)) if spelt else clock)).where(
        clock != "", ""
    )


def read_times(text: pd.Series, date_order: str) -> Written:
    if (counted := _counted(text)) is not None:
        return counted
    pairs = list(map(clocks.parted, text.tolist()))
    clock_codes, clock_texts = pd.factorize(np.array([clock for clock, _ in pairs], dtype=object))
    day_codes, day_texts = pd.factorize(np.array([rest for _, rest in pairs], dtype=object))
    days = list(map(clocks.day_of, day_texts))
    firsts = text.iloc[np.unique(day_codes, return_index=True)[1]]
    named = [f"Line {line}: {one!r}" for line, one in firsts.items()]
    for day, name in zip(days, named, strict=True):
        if day.abbreviation:
            raise InputError(
                f"{name} has the zone {day.abbreviation}, and an abbreviation can stand for several. "
                "Write it as an offset such as +01:00, or leave it out and give the time zone."
            )
    order = clocks.order_of(days, named, date_order)
    # Spreadsheets write midnight as the bare date, but a file of bare dates has no times to match.
    seconds = np.array(
        [clocks.seconds_of(one) if any(clock_texts) else None for one in clock_texts], dtype=float
    )
    offsets = np.array([one.offset for one in days], dtype=float)
    dates = np.array([one.dates.get(order) for one in days], dtype="datetime64[us]")
    since = (seconds[clock_codes] - np.nan_to_num(offsets)[day_codes]) * 1e6
    values = dates[day_codes] + since.round().astype("timedelta64[us]")
    return Written(pd.Series(values, text.index), pd.Series(np.isfinite(offsets)[day_codes], text.index))


def _counted(text: pd.Series) -> Written | None:
    """Seconds or milliseconds since 1970, which are UTC, or a spreadsheet's days."""
    some = text[text != ""].head(50)
    is_unix = some.map(UNIX.fullmatch).notna().mean() > 0.5
    if not is_unix and not (
        some.map(SPREADSHEET_DAYS.fullmatch).notna().mean() > 0.5 and some.str.contains("[.,]").any()
    ):
        return None
    numbers = (
        text.where(text.str.fullmatch(UNIX if is_unix else SPREADSHEET_DAYS))
        .str.replace(",", ".")
        .astype(float)
    )
    seconds = numbers.where(numbers < 1e11, numbers / 1000) if is_unix else numbers * 86_400
    epoch = np.datetime64(0, "us") if is_unix else SPREADSHEET_EPOCH.astype("datetime64[us]")
    values = epoch + seconds.round().to_numpy().astype("timedelta64[s]")
    return Written(pd.Series(values, text.index), pd.Series(is_unix, text.index))


def witnessed_zone(written: pd.Series, reports: pd.Series) -> tzinfo | None:
    """The one offset between a log's clock and the METARs beside it, if there is one."""
    step = len(written) // 5000 + 1
    stamps = reports[::step].str.extract(METAR_TIME).astype(float)
    local = written[::step].dt.hour * 60 + written[::step].dt.minute
    minutes = (((local - stamps[0] * 60 - stamps[1] + 660) % 1440 - 660) / 15).round().dropna() * 15
    shares = minutes.value_counts(normalize=True)
    return timezone(timedelta(minutes=shares.index[0])) if len(shares) and shares.iloc[0] > 0.98 else None


def in_utc(
    written: Written, stations: pd.Series, zone: tzinfo | None, is_standard_time: bool = False
) -> pd.Series:
    """Still without a zone of their own, as the database takes them."""
    times, local = written.clocks.copy(), written.clocks[~written.is_utc].dropna()
    if local.empty:
        return times
    if zone is None:
        raise ZoneNeeded
    if is_standard_time:
        year = local.iloc[0].year
        zone = timezone(
            min(pd.Timestamp(date(year, month, 15), tz=zone).utcoffset() or timedelta() for month in (1, 7))
        )
    for _, own in local.groupby(stations):
        times.loc[own.index] = localised(own, zone)
    return times


def check_abbreviation(abbreviation: str, times: pd.Series, zone: tzinfo) -> None:
    """A log that is headed EST may keep to it all summer, or may not."""
    some = times.dropna()[:: len(times) // 50 + 1].dt.tz_localize("UTC").dt.tz_convert(zone)
    if others := {name for one in some if (name := one.tzname() or "").isalpha()} - {abbreviation}:
        raise InputError(
            f"The times are headed {abbreviation}, but {zone} keeps {min(others)} then. "
            "If the log's clock does too, overrule the heading. Otherwise give its offset. "
            f"{how_to_settle(zone=str(zone))}"
        )


def localised(written: pd.Series, zone: tzinfo) -> pd.Series:
    """One station's clock times in UTC. The order of the rows tells apart the hour that is repeated."""
    written = written[::-1] if is_newest_first(written) else written
    times = written.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    unsure = written[times.isna()]
    for _, hour in unsure.groupby(unsure.dt.date):
        early, late = (hour.dt.tz_localize(zone, np.full(len(hour), one), "NaT") for one in (True, False))
        steps = np.diff(hour.to_numpy()).astype(np.int64)
        if early.isna().all():
            _refuse_if_ignored(hour, written, zone)
        elif (
            len(turns := np.flatnonzero(steps < 0) if (steps < 0).any() else np.flatnonzero(steps == 0)) == 1
        ):
            times.loc[hour.index] = early.where(np.arange(len(hour)) <= turns[0], late)
    return times.dt.tz_convert(None)


def is_newest_first(times: pd.Series) -> bool:
    steps = np.diff(times.to_numpy()).astype(np.int64)
    return bool((steps < 0).sum() > (steps > 0).sum())


def _refuse_if_ignored(skipped: pd.Series, written: pd.Series, zone: tzinfo) -> None:
    """Such a log would be an hour off all summer."""
    if all((skipped + timedelta(hours=hours)).isin(written).any() for hours in (1, -1)):
        offset = (skipped.iloc[0] - timedelta(days=1)).tz_localize(zone).utcoffset()
        raise InputError(
            f"Line {skipped.index[0]}: daylight saving skips {skipped.iloc[0]:%Y-%m-%d %H:%M} in {zone}, "
            "but the log runs through it, so its clock keeps one offset. Give that as its zone, "
            f"such as {timezone(offset)}."
        )

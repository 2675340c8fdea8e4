"""Dates and times of day as people write them. A log has few different ones, so each is read once."""

import calendar
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import NamedTuple

from ml.errors import InputError
from webapp.weather.logs.mapping import DATE_ORDERS, how_to_settle
from webapp.weather.zones import fixed_zone

# Tried in turn. The first group is the time of day.
CLOCKS = (
    re.compile(
        r"((?:[上下]午 ?)?(?<!\d)\d\d?:\d\d(?::\d\d(?:[.,:]\d+)?)?"
        r"(?:\s*[AaPp](?:\.?\s?[Mm]\.?)?(?![A-Za-z]))?)"
    ),
    re.compile(r"^(?:19|20)\d{6}[T _]?(\d\d(?:\d\d){0,2})(?![\d.])"),
    re.compile(r"(?<=日) ?(\d\d?[时点](?:\d\d?分(?:\d\d?秒)?)?)"),
    re.compile(r"\d[-/.]\d+[T _]+(\d\d?(?:[.h-]?\d\d){0,2}(?:\s*[AaPp][Mm])?)(?= ?(?:Z|UTC|GMT|\+.*)?$)"),
)
ZONE = re.compile(r"(?<![A-Z])(?:(?:UTC|GMT)? ?([+-]\d\d?(?::?\d\d)?)(?: ?\(.*\))?|Z|UTC|GMT)(?![A-Z\d])")
MONTHS = {
    name[:length].upper(): number for number, name in enumerate(calendar.month_name) for length in (3, 4, 9)
}
IGNORED = {
    "T",
    "AT",
    "ST",
    "ND",
    "RD",
    "TH",
    *(one[:length].upper() for one in calendar.day_name for length in (3, 9)),
}
# The centuries keep out placeholders such as 9999-12-31.
YEARS = range(1900, 2100)


class Day(NamedTuple):
    """What the text around a time of day says."""

    dates: dict[str, date]  # By each order in which it can be read.
    offset: float | None = None  # Seconds east of UTC.
    abbreviation: str = ""
    # Dates with dots or a month's name put the day first, unless there is a reason to doubt it.
    is_usually_day_first: bool = False


def parted(text: str) -> tuple[str, str]:
    """The time of day, and the rest with | in its place."""
    for pattern in CLOCKS:
        if found := pattern.search(text):
            return found[1], f"{text[: found.start(1)]}|{text[found.end(1) :]}"
    return "", text


def seconds_of(clock: str) -> float | None:
    """Since midnight. Loggers may end a day with 24:00."""
    parts = re.findall(r"\d\d?", clock) if clock.isdigit() else re.findall(r"\d+", clock)
    if clock.isdigit() and len(clock) % 2:
        parts = re.findall(r"\d\d", f"0{clock}")
    hour, minute, second = (*map(int, parts[:3]), 0, 0, 0)[:3]
    if half := re.search(r"[ap上下]", clock.lower()):
        if hour > 12:
            return None
        hour = hour % 12 + 12 * (half[0] in "p下")
    seconds = hour * 3600 + minute * 60 + second + (float(f"0.{parts[3]}") if parts[3:] else 0)
    return seconds if max(minute, second) < 60 and seconds <= 86_400 else None


def day_of(rest: str) -> Day:
    before, _, after = unicodedata.normalize("NFKC", rest).replace("−", "-").upper().partition("|")
    offset = None
    # After a leading time of day, a minus belongs to the date.
    if stated := ZONE.search(after) if before.strip() else re.search(r"()\b(?:UTC|GMT|Z)$", after):
        if not (zone := fixed_zone(stated[1]) if stated[1] else UTC):
            return Day({})
        offset = datetime.now(zone).utcoffset().total_seconds()  # type: ignore[union-attr]
        after = after[: stated.start()] + after[stated.end() :]
    text = f"{before} {after}"
    words = [one for one in re.findall(r"[A-Z]+", text) if one not in IGNORED]
    if others := [one for one in words if one not in MONTHS]:
        is_zone = (
            offset is None and "|" in rest and len(others) == 1 and re.fullmatch(r"[A-Z]{2,4}T", others[0])
        )
        return Day({}, abbreviation=others[0] if is_zone else "")
    return Day(_dates(text, [MONTHS[one] for one in words]), offset, "", bool(words) or "." in text)


def _dates(text: str, months: list[int]) -> dict[str, date]:
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 1 and len(numbers[0]) == 8 and not months:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if len(numbers) + len(months) != 3 or len(months) > 1 or max(map(len, numbers)) > 4:
        return {}
    if months:
        numbers = [numbers[0], str(months[0]), numbers[1]]
    if len(numbers[0]) == 4 or "年" in text:
        orders = ["ymd"]
    elif months:
        orders = ["dmy"] if len(numbers[2]) == 4 else ["dmy", "ymd"]
    else:
        orders = list(DATE_ORDERS)
    dates = {}
    for order in orders:
        year, month, day = (numbers[order.index(letter)] for letter in "ymd")
        with suppress(ValueError):
            if len(year) in (2, 4) and (found := date(_whole_year(year), int(month), int(day))).year in YEARS:
                dates[order] = found
    # One that only has one spelling says nothing of the others' order.
    return dict.fromkeys(DATE_ORDERS, *dates.values()) if len(orders) == 1 and dates else dates


def _whole_year(digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    return 2000 + int(digits) if 2000 + int(digits) <= datetime.now(UTC).year else 1900 + int(digits)


def order_of(days: Sequence[Day], texts: Sequence[str], given: str) -> str:
    """The one order in which all dates can be read. `texts` are for the message."""
    dated = [(one.dates, text) for one, text in zip(days, texts, strict=True) if one.dates]
    orders = [order for order in DATE_ORDERS if all(order in dates for dates, _ in dated)]
    if given in orders or not dated:
        return given or orders[0]
    if given or not orders:
        odd = next(text for dates, text in dated if (given or next(iter(dated[0][0]))) not in dates)
        raise InputError(
            f"{odd} does not have its day and month in the order of "
            f"{'the mapping' if given else 'the other dates'}."
        )
    # A log does not move on by years while its day and month stand still, nor date from before loggers.
    likely = [order for order in orders if _is_likely([dates[order] for dates, _ in dated])] or orders
    if "dmy" in likely and all(one.is_usually_day_first for one in days if len(set(one.dates.values())) > 1):
        return "dmy"
    if unclear := next((text for dates, text in dated if len({dates[order] for order in likely}) > 1), None):
        choices = " or ".join(
            {"dmy": "the day", "mdy": "the month", "ymd": "the year"}[one] for one in likely
        )
        raise InputError(f"{unclear} could have {choices} first. {how_to_settle(date_order=likely[0])}")
    return likely[0]


def _is_likely(dates: list[date]) -> bool:
    return (
        len({one.year for one in dates}) <= len({(one.month, one.day) for one in dates})
        and min(dates).year >= 1970
    )

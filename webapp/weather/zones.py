import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError

from ml.errors import InputError

FIXED = re.compile(r"(?:UTC|GMT)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.I)


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


@cache
def _known() -> frozenset[str]:
    return frozenset(zone_names())


def fixed_zone(text: str) -> tzinfo | None:
    """For a clock that ignores daylight saving, as in UTC+02:00."""
    if not (found := FIXED.fullmatch(text.replace("−", "-"))):
        return None
    return timezone(int(f"{found[1]}1") * timedelta(hours=int(found[2]), minutes=int(found[3] or 0)))


def validate_zone(name: str) -> None:
    if not fixed_zone(name) and name not in _known():
        raise ValidationError(
            f"{name!r} is not a time zone. Use a name such as UTC or Asia/Shanghai, "
            "or an offset such as UTC+02:00."
        )


def zone_named(name: str) -> tzinfo | None:
    """None for an empty name: the zone is not known."""
    if not name:
        return None
    try:
        validate_zone(name)
    except ValidationError as error:
        raise InputError(error.message) from None
    return fixed_zone(name) or ZoneInfo(name)


def to_utc(clock: datetime, zone: tzinfo | None) -> datetime | None:
    """None if the instant is uncertain: no zone is known, or daylight saving repeats or skips that time."""
    if clock.tzinfo:
        return clock.astimezone(UTC)
    if zone is None:
        return None
    first, second = (clock.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return first if first == second else None

from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError

from ml.errors import InputError


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def validate_zone(name: str) -> None:
    if name not in zone_names():
        raise ValidationError(f"{name!r} is not a time zone. Use a name such as UTC or Asia/Shanghai.")


def zone_named(name: str) -> ZoneInfo | None:
    """None for an empty name: the zone is not known."""
    if not name:
        return None
    try:
        validate_zone(name)
    except ValidationError as error:
        raise InputError(error.message) from None
    return ZoneInfo(name)


def to_utc(clock: datetime, zone: ZoneInfo | None) -> datetime | None:
    """None if the instant is uncertain: no zone is known, or daylight saving repeats or skips that time."""
    if clock.tzinfo:
        return clock.astimezone(UTC)
    if zone is None:
        return None
    first, second = (clock.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return first if first == second else None

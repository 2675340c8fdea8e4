"""Storing readings."""

from dataclasses import dataclass
from typing import Any

from webapp.weather.models import Reading, Station
from webapp.weather.variables import VARIABLES


@dataclass(frozen=True)
class Stored:
    added: list[Reading]
    changed: list[Reading]


def store_readings(station: Station, rows: list[dict[str, Any]]) -> Stored:
    """Rows merge by time: a new value replaces an old one, and an absent value erases nothing."""
    merged: dict[Any, dict[str, float]] = {}
    for row in rows:
        merged.setdefault(row["time_utc"], {}).update({n: row[n] for n in VARIABLES if row[n] is not None})
    changed = []
    for reading in station.readings.filter(time_utc__range=(min(merged), max(merged))).iterator():
        values = merged.pop(reading.time_utc, {})
        if reading.values | values != reading.values:
            for name, value in values.items():
                setattr(reading, name, value)
            changed.append(reading)
    Reading.objects.bulk_update(changed, list(VARIABLES), batch_size=200)
    added = [Reading(station=station, time_utc=time, **values) for time, values in merged.items()]
    return Stored(Reading.objects.bulk_create(added), changed)

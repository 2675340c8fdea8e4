"""Storing readings. Rows merge by time: a new value replaces an old one, and an absent one erases nothing."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import connection

from webapp.weather.models import Reading, Station
from webapp.weather.nearest import nearest
from webapp.weather.variables import VARIABLES

Values = tuple[float | None, ...]

UPSERT = "INSERT INTO {table} (station_id, time_utc, {columns}) VALUES (%s, %s{marks}) {merge}".format(
    table=Reading._meta.db_table,
    columns=", ".join(VARIABLES),
    marks=", %s" * len(VARIABLES),
    merge="ON CONFLICT (station_id, time_utc) DO UPDATE SET "
    + ", ".join(f"{name} = COALESCE(excluded.{name}, {Reading._meta.db_table}.{name})" for name in VARIABLES),
)


@dataclass(frozen=True)
class Changes:
    rows: list[tuple[Any, ...]]  # The time and values of each reading that is new or differs.
    changed_ids: set[int]

    @property
    def added(self) -> int:
        return len(self.rows) - len(self.changed_ids)


def compare(station_name: str, rows: list[dict[str, Any]]) -> Changes:
    """The slow half of storing, which needs no write lock."""
    merged: dict[datetime, Values] = {}
    for row in rows:
        time, values = row["time_utc"], tuple(map(row.get, VARIABLES))
        merged[time] = _merge(merged[time], values) if time in merged else values
    stored = Reading.objects.filter(station__name=station_name, time_utc__range=(min(merged), max(merged)))
    changed_ids = set()
    for reading_id, time, *old in stored.values_list("id", "time_utc", *VARIABLES).iterator():
        if time in merged and _merge(tuple(old), merged[time]) == tuple(old):
            del merged[time]
        elif time in merged:
            changed_ids.add(reading_id)
    adapt = connection.ops.adapt_datetimefield_value
    return Changes([(adapt(time), *values) for time, values in merged.items()], changed_ids)


def store(station: Station, changes: Changes) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(UPSERT, [(station.pk, *row) for row in changes.rows])


def weather_at(station: Station, time: datetime) -> dict[str, float | None]:
    """The values of the nearest reading within the station's tolerance."""
    span = (time - station.tolerance, time + station.tolerance)
    near = station.readings.filter(time_utc__range=span).order_by("time_utc")
    sides = [*near.filter(time_utc__lte=time).reverse()[:1], *near.filter(time_utc__gt=time)[:1]]
    index = nearest([one.time_utc for one in sides], time, station.tolerance)
    return {} if index is None else sides[index].values


def _merge(old: Values, new: Values) -> Values:
    return tuple(before if after is None else after for before, after in zip(old, new, strict=True))

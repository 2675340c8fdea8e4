"""Storing readings, and looking them up."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import batched
from typing import Any

import numpy as np
from django.db.models import Max, Min, QuerySet

from webapp.core.database import in_turns, is_sqlite, upsert
from webapp.weather.blocks import Block, as_times, blank, present
from webapp.weather.models import Reading, Station
from webapp.weather.nearest import nearest
from webapp.weather.variables import DUST, STORED

# Labels and cameras wait for each transaction, which this keeps to about a third of a second.
ROWS_AT_ONCE = 40_000
# Fewer where a transaction reads them too.
ROWS_PER_SPAN = 5000

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Changes:
    before: Block  # What was stored at the given times.
    rows: Block  # The given rows that are new or differ.
    changed_ids: set[int]

    @property
    def added(self) -> int:
        return len(self.rows.times) - len(self.changed_ids)


def stored_at(station: Station, like: Block) -> tuple[Block, np.ndarray]:
    """The stored values at the times and in the columns of `like`, and each reading's id, or 0."""
    result = Block(like.times, {name: blank(name, len(like.times)) for name in like.columns})
    ids = np.zeros(len(like.times), dtype=np.int64)
    rows = station.readings.filter(time_utc__range=like.span).values_list("id", "time_utc", *like.columns)
    for batch in batched(rows.iterator(), ROWS_AT_ONCE):
        own_ids, moments, *columns = zip(*batch, strict=True)
        places = np.searchsorted(like.times, times := as_times(moments))
        found = like.times[places] == times
        ids[places[found]] = np.array(own_ids)[found]
        for target, values in zip(result.columns.values(), columns, strict=True):
            target[places[found]] = np.array(
                [np.nan if one is None else one for one in values], target.dtype
            )[found]
    return result, ids


def compare(station: Station, given: Block) -> Changes:
    """The slow half of storing, which needs no write lock."""
    before, ids = stored_at(station, given)
    differs = np.any(
        [present(one) & (one != before.columns[name]) for name, one in given.columns.items()], axis=0
    )
    return Changes(before, given.take(differs), set(ids[differs & (ids > 0)].tolist()))


def write(station: Station, block: Block, erases: bool = False) -> None:
    """An absent value leaves the stored one as it is, unless it `erases`."""
    table, names = Reading._meta.db_table, list(block.columns)
    values = (
        f"excluded.{name}" if erases else f"COALESCE(excluded.{name}, {table}.{name})" for name in names
    )
    assignments = ", ".join(map("{} = {}".format, names, values, strict=True))
    on_conflict = f"ON CONFLICT (station_id, time_utc) DO UPDATE SET {assignments}"
    step = ROWS_AT_ONCE if is_sqlite() else ROWS_AT_ONCE // 4
    for start in range(0, len(block.times), step):
        rows = _rows(station, block.take(slice(start, start + step)))
        upsert(table, ["station_id", "time_utc", *names], rows, on_conflict)


def _rows(station: Station, block: Block) -> Iterator[tuple[Any, ...]]:
    columns = (np.where(present(one), one, np.array(None)).tolist() for one in block.columns.values())
    # As Django writes a time in UTC.
    return zip([station.pk] * len(block.times), map(str, block.times.tolist()), *columns, strict=True)


def short_spans(station: Station, span: Span) -> Iterator[Span]:
    """Parts of `span` that each hold few enough readings for one transaction, in turns."""
    return in_turns(_short_spans(station, *span))


def _short_spans(station: Station, first: datetime, last: datetime) -> Iterator[Span]:
    times = station.readings.order_by("time_utc").values_list("time_utc", flat=True)
    while first <= last:
        end = times.filter(time_utc__range=(first, last))[ROWS_PER_SPAN - 1 :].first() or last
        yield first, end
        first = end + timedelta.resolution


def emptied(station: Station, span: Span) -> QuerySet[Reading]:
    return station.readings.filter(time_utc__range=span, **dict.fromkeys(STORED))


def weather_at(station: Station, time: datetime) -> dict[str, Any]:
    """All of the nearest reading within the station's tolerance."""
    span = (time - station.tolerance, time + station.tolerance)
    near = station.readings.filter(time_utc__range=span).order_by("time_utc")
    sides = [*near.filter(time_utc__lte=time).reverse()[:1], *near.filter(time_utc__gt=time)[:1]]
    index = nearest([one.time_utc for one in sides], time, station.tolerance)
    return {} if index is None else {name: getattr(sides[index], name) for name in STORED}


def worst_between(station: Station, start: datetime, end: datetime) -> dict[str, Any]:
    """The strongest wind, the lowest visibility and all dust reported, with the tolerance on either side."""
    during = station.readings.filter(time_utc__range=(start - station.tolerance, end + station.tolerance))
    worst = during.aggregate(wind=Max("wind_speed_ms"), gust=Max("wind_gust_ms"), sight=Min("visibility_m"))
    reports = list(during.exclude(dust_observed=None).order_by("time_utc").values_list(DUST, flat=True))
    codes = " ".join(dict.fromkeys(" ".join(reports).split())) if reports else None
    return {
        "wind_speed_ms": worst["wind"],
        "wind_gust_ms": worst["gust"],
        "visibility_m": worst["sight"],
        DUST: codes,
    }

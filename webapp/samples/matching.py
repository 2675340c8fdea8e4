"""Giving each image its station's nearest reading."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import F

from webapp.core.database import update_each
from webapp.samples.models import Dataset, Sample
from webapp.weather import readings
from webapp.weather.models import Station
from webapp.weather.nearest import nearest
from webapp.weather.zones import to_utc, zone_named


def match(station: Station, samples: Sequence[Sample], changed_readings: Collection[int] = ()) -> None:
    """Match saved samples of `station`. `changed_readings` are ids whose values are new."""
    timed = [(sample, sample.captured_at) for sample in samples if sample.captured_at]
    if not timed:
        return
    moments = [moment for _, moment in timed]
    span = (min(moments) - station.tolerance, max(moments) + station.tolerance)
    near = list(
        station.readings.filter(time_utc__range=span).order_by("time_utc").values_list("time_utc", "id")
    )
    times = [time for time, _ in near]
    stale = []
    for sample, moment in timed:
        index = nearest(times, moment, station.tolerance)
        reading_id = None if index is None else near[index][1]
        if reading_id != sample.reading_id or reading_id in changed_readings:
            sample.reading_id, sample.revision = reading_id, sample.revision + 1
            stale.append(sample)
    update_each(Sample, stale, ["reading", "revision"])
    Dataset.objects.filter(pk__in={sample.dataset_id for sample in stale}).update(revision=F("revision") + 1)


def push_readings(station: Station, rows: list[dict[str, Any]]) -> dict[str, int]:
    """For a logger that sends its readings as they come. Only the pictures near them are matched again."""
    changes, times = readings.compare(station.name, rows), [row["time_utc"] for row in rows]
    span = (min(times) - station.tolerance, max(times) + station.tolerance)
    with transaction.atomic():
        readings.store(station, changes)
        match(station, list(station.samples.filter(captured_at__range=span)), changes.changed_ids)
    return {"added": changes.added, "changed": len(changes.changed_ids)}


@transaction.atomic
def rematch(station: Station, changed_readings: Collection[int] = ()) -> None:
    """After a station's readings, zone or tolerance change."""
    zone = zone_named(station.timezone)
    waiting = list(station.samples.filter(captured_at=None).exclude(clock="")) if zone else []
    for sample in waiting:
        sample.captured_at = to_utc(datetime.fromisoformat(sample.clock), zone)
    update_each(Sample, waiting, ["captured_at"])
    samples = station.samples.only("dataset", "station", "captured_at", "reading", "revision")
    match(station, list(samples), changed_readings)

"""Giving each image its station's nearest reading."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from webapp.core.database import update_each
from webapp.samples.models import Dataset, Sample
from webapp.weather.models import Station
from webapp.weather.nearest import nearest
from webapp.weather.zones import to_utc, zone_named

MATCHED_FIELDS = ("dataset", "station", "captured_at", "reading", "revision")


def match(station: Station, samples: Sequence[Sample], changed_readings: Collection[int] = ()) -> None:
    """Match saved samples of `station`. `changed_readings` are ids whose values are new."""
    moments = [sample.captured_at for sample in samples if sample.captured_at] or [timezone.now()]
    span = (min(moments) - station.tolerance, max(moments) + station.tolerance)
    near = list(
        station.readings.filter(time_utc__range=span).order_by("time_utc").values_list("time_utc", "id")
    )
    times = [time for time, _ in near]
    stale = []
    for sample in samples:
        index = nearest(times, sample.captured_at, station.tolerance) if sample.captured_at else None
        reading_id = None if index is None else near[index][1]
        if reading_id != sample.reading_id or reading_id in changed_readings:
            sample.reading_id, sample.revision = reading_id, sample.revision + 1
            stale.append(sample)
    update_each(Sample, stale, ["reading", "revision"])
    Dataset.objects.filter(pk__in={sample.dataset_id for sample in stale}).update(revision=F("revision") + 1)


@transaction.atomic
def match_between(
    station: Station, first: datetime, last: datetime, changed_readings: Collection[int]
) -> None:
    """After the readings from `first` to `last` have changed."""
    near = station.samples.filter(captured_at__range=(first - station.tolerance, last + station.tolerance))
    match(station, list(near.only(*MATCHED_FIELDS)), changed_readings)


@transaction.atomic
def rematch(station: Station) -> None:
    """After a station's zone or tolerance change."""
    zone = zone_named(station.timezone)
    waiting = list(station.samples.filter(captured_at=None).exclude(clock="")) if zone else []
    for sample in waiting:
        sample.captured_at = to_utc(datetime.fromisoformat(sample.clock), zone)
    update_each(Sample, waiting, ["captured_at"])
    samples = station.samples.only(*MATCHED_FIELDS)
    match(station, list(samples))

"""Giving each image its station's nearest reading."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import chain

from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery

from webapp.core.database import portions_of, update_each
from webapp.samples.models import Dataset, Sample
from webapp.weather.models import Reading, Station
from webapp.weather.nearest import nearest
from webapp.weather.zones import to_utc, zone_named

MATCHED_FIELDS = ("dataset", "station", "captured_at", "reading", "revision")


def match(station: Station, samples: Sequence[Sample], changed_readings: Collection[int] = ()) -> None:
    """Match saved samples of `station`. `changed_readings` are ids whose values are new."""
    near = _readings_beside(station, samples)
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


def match_between(
    station: Station, first: datetime, last: datetime, changed_readings: Collection[int]
) -> None:
    """After the readings from `first` to `last` have changed."""
    near = station.samples.filter(captured_at__range=(first - station.tolerance, last + station.tolerance))
    _match_all(station, near, changed_readings)


def rematch(station: Station) -> None:
    """After a station's zone or tolerance change."""
    if station.timezone:
        read_clocks(station, portions_of(station.samples.filter(captured_at=None).exclude(clock="")))
    _match_all(station, station.samples.all())


def read_clocks(station: Station, portions: Iterable[QuerySet[Sample]]) -> None:
    """In the station's zone. A picture's time and its reading change together."""
    zone = zone_named(station.timezone)
    for portion in portions:
        with transaction.atomic():
            samples = _still_at(station, portion, "clock")
            for sample in samples:
                sample.captured_at = to_utc(datetime.fromisoformat(sample.clock), zone)
            update_each(Sample, samples, ["captured_at"])
            match(station, samples)


def _match_all(station: Station, samples: QuerySet[Sample], changed_readings: Collection[int] = ()) -> None:
    for portion in portions_of(samples):
        with transaction.atomic():
            match(station, _still_at(station, portion), changed_readings)


def _still_at(station: Station, portion: QuerySet[Sample], *more_fields: str) -> list[Sample]:
    """An import may have moved some to another station since they were listed."""
    return [one for one in portion.only(*MATCHED_FIELDS, *more_fields) if one.station_id == station.pk]


def _readings_beside(station: Station, samples: Sequence[Sample]) -> list[tuple[datetime, int]]:
    """The times and ids of those just before and after each, however many lie between the samples."""
    own, moment = station.readings.values("pk"), OuterRef("captured_at")
    pairs = Sample.objects.filter(pk__in=[one.pk for one in samples if one.captured_at]).values_list(
        Subquery(own.filter(time_utc__range=(moment - station.tolerance, moment)).order_by("-time_utc")[:1]),
        Subquery(own.filter(time_utc__range=(moment, moment + station.tolerance)).order_by("time_utc")[:1]),
    )
    return sorted(Reading.objects.filter(pk__in=set(chain(*pairs))).values_list("time_utc", "id"))

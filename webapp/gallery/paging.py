"""One page of the gallery, newest first, at a cost that hardly grows with the dataset."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import QuerySet

from webapp.samples import chronology
from webapp.samples.filters import SampleFilter
from webapp.samples.models import Sample, SampleQuerySet
from webapp.weather.models import Reading, Station

PAGE_SIZE = 48
TRIED_FIRST, NEWEST_READINGS = 1500, 200


class Page(NamedTuple):
    samples: list[Sample]
    # The ids to go on from, where there is more.
    newer: int | None = None
    older: int | None = None


EMPTY = Page([])


def page(filters: SampleFilter, stations: Sequence[Station], anchor: Sample | None, goes_back: bool) -> Page:
    samples, readings, wanted = filters.qs, filters.readings(), PAGE_SIZE + 1
    goes_back = goes_back and anchor is not None
    if goes_back:
        found = chronology.newer(samples, anchor, wanted)
    elif readings is None or not stations:
        found = chronology.older(samples, anchor, wanted)
    else:
        found, tolerance = [], max(station.tolerance for station in stations)
        for period in _periods(samples, filters.without_weather, readings, anchor, tolerance):
            found += chronology.older(period, anchor, wanted - len(found))
            if len(found) == wanted:
                break
    shown, has_more = found[:PAGE_SIZE][:: -1 if goes_back else 1], len(found) == wanted
    by_id = {station.pk: station for station in stations}
    for sample in shown:
        sample.station = by_id.get(sample.station_id or 0)
    has_newer, has_older = (has_more, True) if goes_back else (anchor is not None, has_more)
    return (
        Page(shown, shown[0].pk if has_newer else None, shown[-1].pk if has_older else None)
        if shown
        else EMPTY
    )


def _periods(
    samples: SampleQuerySet,
    in_any_weather: SampleQuerySet,
    readings: QuerySet[Reading],
    anchor: Sample | None,
    tolerance: timedelta,
) -> Iterator[SampleQuerySet]:
    """`samples` cut by time, newest first. Trying each picture suits common weather, but the last heat may be
    months of pictures away, so after a few the search goes by the newest readings that match.
    """
    if anchor and anchor.captured_at:
        in_any_weather = in_any_weather.filter(captured_at__lte=anchor.captured_at)
    edge = in_any_weather.newest_first().values_list("captured_at", flat=True)[TRIED_FIRST:].first()
    if edge is None:
        yield samples
        return
    yield samples.filter(captured_at__gte=edge)
    newest = dict(
        readings.filter(time_utc__lt=edge + tolerance)
        .order_by("-time_utc")
        .values_list("pk", "time_utc")[:NEWEST_READINGS]
    )
    theirs = samples.filter(
        pk__in=Sample.objects.filter(reading__in=newest).values("pk"), captured_at__lt=edge
    )
    if len(newest) < NEWEST_READINGS:
        yield theirs
        return
    # Up to here, a picture may have one of the older readings.
    floor = min(newest.values()) + tolerance
    yield theirs.filter(captured_at__gt=floor)
    yield samples.filter(captured_at__lte=floor, captured_at__lt=edge)

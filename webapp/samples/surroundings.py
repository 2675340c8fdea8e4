"""What a meteorologist would look up to judge a picture: the frames around it and the weather before it."""

from datetime import datetime, timedelta
from typing import Any

from webapp.samples import chronology
from webapp.samples.models import Sample
from webapp.weather.models import Reading
from webapp.weather.variables import VARIABLES

FRAMES_EACH_WAY = 2
# The period of a synoptic report's pressure tendency. Frames further off say little about this one.
SPAN = timedelta(hours=3)
MAX_POINTS = 40


def surroundings(sample: Sample) -> dict[str, Any]:
    """Frames come without their labels, which would spoil a blind opinion."""
    if not (time := sample.captured_at):
        return {"before": [], "after": [], "trends": []}
    frames = Sample.objects.all().filter(dataset=sample.dataset_id, station=sample.station_id)
    before = chronology.older(frames.filter(captured_at__gte=time - SPAN), sample, FRAMES_EACH_WAY)
    after = chronology.newer(frames.filter(captured_at__lte=time + SPAN), sample, FRAMES_EACH_WAY)
    return {
        "before": [_frame(one, time) for one in reversed(before)],
        "after": [_frame(one, time) for one in after],
        "trends": _trends(sample.reading) if sample.reading else [],
    }


def _frame(sample: Sample, origin: datetime) -> dict[str, Any]:
    assert sample.captured_at
    gap = sample.captured_at - origin
    return {
        "id": sample.pk,
        "image": sample.picture_url,
        "thumbnail": sample.thumbnail_url,
        "offset": f"{'−' if gap < timedelta() else '+'}{_in_words(abs(gap))}",
    }


def _trends(last: Reading) -> list[dict[str, Any]]:
    """`points` are hours before the last reading, as negative numbers, with their values."""
    span = (last.time_utc - SPAN, last.time_utc)
    readings = list(
        Reading.objects.filter(station=last.station_id, time_utc__range=span).order_by("time_utc")
    )
    trends = []
    for name, variable in VARIABLES.items():
        series = [
            (one.time_utc - last.time_utc, value)
            for one in readings
            if (value := getattr(one, name)) is not None
        ]
        if len(series) > 1 and getattr(last, name) is not None:
            (since, first), (_, latest) = series[0], series[-1]
            thinned = series[:: -(len(series) // MAX_POINTS + 1)][::-1]
            trends.append(
                {
                    "title": variable.title,
                    "change": f"{latest - first:+z.1f} in {_in_words(-since)}".replace("-", "−"),
                    "points": [(gap / timedelta(hours=1), value) for gap, value in thinned],
                }
            )
    return trends


def _in_words(gap: timedelta) -> str:
    seconds = gap.total_seconds()
    if seconds < 60:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{round(seconds / 3600, 1):g} h"

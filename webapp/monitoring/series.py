"""A camera's observations over a span, in few enough points to draw, at a cost that the span does not set."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import batched
from typing import Any

import numpy as np
from django.db.models import QuerySet

from ml.tasks import TASKS
from webapp.core.csv_files import as_text, csv_bytes, heading_row
from webapp.core.database import MAX_AT_ONCE, spread_over_time
from webapp.monitoring import days
from webapp.monitoring.frames import with_pictures
from webapp.monitoring.models import STARTER, Camera, Frame, Outcome
from webapp.weather.models import Station
from webapp.weather.variables import MEASURES

MAX_FRAMES, MAX_POINTS, MAX_PICTURES = 3700, 1500, 300
MAX_READINGS, NEWEST_READINGS = 1000, 200
CSV_HEADINGS = (
    "time_utc",
    "station_time",
    "camera",
    "outcome",
    "confidence",
    "sandstorm_probability",
    "model",
)


@dataclass
class Series:
    times: np.ndarray  # Seconds since 1970.
    outcomes: list[str]  # The commonest class of each point, or else why it has none.
    values: np.ndarray  # The probability of a sandstorm, or else the confidence. NaN where there is none.
    peaks: np.ndarray | None = None
    # The seconds that each point stands for, if it is more than one frame.
    step: int = 0


def series(camera: Camera, start: datetime, end: datetime) -> Series:
    measure = "storm" if camera.watches_for_storms else "confidence"
    judged = camera.frames.filter(time__range=(start, end)).exclude(outcome=Outcome.WAITING).order_by("time")
    if not judged[MAX_FRAMES:].exists():
        rows = list(judged.values_list("time", "outcome", measure))
        times, values = [time.timestamp() for time, _, _ in rows], [value for _, _, value in rows]
        return Series(np.array(times), [outcome for _, outcome, _ in rows], np.array(values, dtype=float))
    quarters = days.quarters([camera], start, end)
    count = math.ceil(len(quarters.times) / MAX_POINTS)
    sums = days.merged(quarters.values, count)
    present = sums[:, : days.CONFIDENCE].any(axis=1)
    sums, classes = sums[present], days.columns(TASKS[camera.task].class_keys)
    assessed = sums[:, classes].sum(axis=1)
    likeliest = np.array(classes)[sums[:, classes].argmax(axis=1)]
    commonest = np.where(assessed > 0, likeliest, sums[:, : days.CONFIDENCE].argmax(axis=1))
    assessed = np.where(assessed > 0, assessed, np.nan)
    return Series(
        quarters.times[::count][present],
        [days.COLUMNS[one] for one in commonest],
        sums[:, days.COLUMNS.index(measure)] / assessed,
        np.where(assessed > 0, sums[:, days.PEAK], np.nan) if camera.watches_for_storms else None,
        count * days.QUARTER,
    )


def weather_series(
    station: Station, start: datetime, end: datetime
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Times in seconds and values, for each variable that was measured."""
    sampled = spread_over_time(station.readings.all(), "time_utc", start, end, MAX_READINGS)
    newest = list(
        station.readings.filter(time_utc__range=(start, end)).order_by("-time_utc")[:NEWEST_READINGS]
    )
    found = {}
    for name in MEASURES:
        rows = [one for one in sampled if getattr(one, name) is not None]
        # One that a slower logger gives in rows of its own may have slipped between the samples.
        if 2 * len(rows) < len(sampled) and (rows or any(getattr(one, name) is not None for one in newest)):
            rows = spread_over_time(
                station.readings.exclude(**{name: None}), "time_utc", start, end, MAX_READINGS
            )
        if rows:
            found[name] = (
                np.array([one.time_utc.timestamp() for one in rows]),
                np.array([getattr(one, name) for one in rows]),
            )
    return found


def pictures(camera: Camera, start: datetime, end: datetime, focus: datetime | None) -> list[Frame]:
    """For the scrubber: all that are kept, or an even spread of them with the newest and the one in focus."""
    kept = with_pictures().filter(camera=camera).exclude(outcome=Outcome.WAITING)
    found = spread_over_time(kept, "time", start, end, MAX_PICTURES)
    found += kept.filter(time__range=(start, end)).order_by("-time")[:1]
    found += kept.filter(time__range=(focus, end)).order_by("time")[:1] if focus else []
    return sorted(set(found), key=lambda one: (one.time, one.pk))


def as_csv(frames: QuerySet[Frame]) -> Iterator[bytes]:
    yield heading_row(CSV_HEADINGS)
    yield from map(csv_bytes, batched(_csv_rows(frames), MAX_AT_ONCE))


def _csv_rows(frames: QuerySet[Frame]) -> Iterator[Sequence[Any]]:
    columns = ("time", "outcome", "confidence", "storm", "model_id")
    for camera in Camera.objects.select_related("station"):
        judged = frames.filter(camera=camera).exclude(outcome=Outcome.WAITING).order_by("time")
        name, zone = as_text(camera.name), camera.station.display_zone
        for time, outcome, confidence, storm, model in judged.values_list(*columns).iterator():
            clocks = f"{time:%Y-%m-%dT%H:%M:%S}Z", time.astimezone(zone).isoformat(timespec="seconds")
            shares = (None if one is None else f"{one:.4f}" for one in (confidence, storm))
            yield (*clocks, name, outcome, *shares, "starter" if model == STARTER else model)

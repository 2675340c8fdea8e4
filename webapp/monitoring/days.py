"""Sums of frames by quarter of an hour, which is fine enough to begin every time zone's hours and days.

A Day's `quarters` are 96 rows of little-endian float32, and its `totals` one, with the stored COLUMNS.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from webapp.monitoring.models import STARTER, Camera, Day, Frame

# Counts of frames by outcome, and then two sums and a maximum. Never change their order.
COLUMNS = (
    *("cumulus", "altocumulus", "cirrus", "clear_sky", "stratocumulus", "cumulonimbus", "mixed"),
    *("sandstorm", "other", "dropped", "night", "dark", "colourless", "blocked", "frozen", "unanalysed"),
    *("confidence", "storm", "peak"),
)
CONFIDENCE, STORM, PEAK = -3, -2, -1
QUARTER, DAY = 900, 86_400
STORED_AS = "<f4"


class Quarters(NamedTuple):
    times: np.ndarray  # The start of each, in seconds since 1970.
    values: np.ndarray  # (quarters, COLUMNS)


def columns(outcomes: Iterable[str]) -> list[int]:
    return [COLUMNS.index(one) for one in outcomes]


def add(frames: Iterable[Frame]) -> None:
    """Call it in the transaction that gives the frames their outcomes."""
    by_day = defaultdict(list)
    for frame in frames:
        by_day[frame.camera_id, frame.time.astimezone(UTC).date(), frame.model_id or STARTER].append(frame)
    for (camera_id, when, model_id), some in by_day.items():
        key = {"camera_id": camera_id, "date": when, "model_id": model_id}
        day = Day.objects.filter(**key).first() or Day(**key, quarters=_blank(1).tobytes())
        values = decoded(day.quarters).copy()
        for frame in some:
            row = values[int(frame.time.timestamp()) % DAY // QUARTER]
            row[COLUMNS.index(frame.outcome)] += 1
            row[CONFIDENCE] += frame.confidence or 0
            row[STORM] += frame.storm or 0
            row[PEAK] = max(row[PEAK], frame.storm or 0)
        day.quarters, day.totals = values.tobytes(), merged(values, len(values)).tobytes()
        day.save()


def decoded(stored: bytes | memoryview) -> np.ndarray:
    return np.frombuffer(stored, STORED_AS).reshape(-1, len(COLUMNS))


def merged(values: np.ndarray, count: int) -> np.ndarray:
    """Each `count` rows as one."""
    starts = np.arange(0, len(values), count)
    result = np.add.reduceat(values, starts)
    result[:, PEAK] = np.maximum.reduceat(values[:, PEAK], starts)
    return result


def quarters(cameras: Sequence[Camera], start: datetime, end: datetime) -> Quarters:
    """Every quarter that begins from `start` up to `end`, summed over cameras and models."""
    first, last = start.astimezone(UTC).date(), end.astimezone(UTC).date()
    values = _blank((last - first).days + 1)
    stored = Day.objects.filter(camera__in=cameras, date__range=(first, last))
    for when, content in stored.values_list("date", "quarters"):
        rows, more = values[(when - first).days], decoded(content)
        peak = np.maximum(rows[:, PEAK], more[:, PEAK])
        rows += more
        rows[:, PEAK] = peak
    values = values.reshape(-1, len(COLUMNS))
    times = (first - date(1970, 1, 1)) // timedelta(seconds=1) + QUARTER * np.arange(len(values))
    wanted = (times >= start.timestamp()) & (times < end.timestamp())
    return Quarters(times[wanted], values[wanted])


def _blank(days: int) -> np.ndarray:
    return np.zeros((days, DAY // QUARTER, len(COLUMNS)), STORED_AS)

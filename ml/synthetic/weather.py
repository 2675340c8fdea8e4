"""A synthetic station log that agrees with the pictures taken beside it."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

INTERVAL = timedelta(minutes=10)


class Weather(NamedTuple):
    temperature_c: float
    humidity_pct: float
    pressure_hpa: float
    wind_speed_ms: float


AFTERNOON_EXCESS = Weather(4.0, -6.0, -0.6, 0.7)
# Roughly how many readings each quantity takes to follow a change in the sky.
LAG = Weather(3, 2, 6, 1)
WANDER = Weather(1.2, 4.0, 1.8, 0.6)


def daytime_moments(end: datetime, days: int, count: int) -> list[datetime]:
    """`count` whole minutes, oldest first, spread evenly over 07 to 17 UTC in the `days` up to `end`."""
    last = end.astimezone(UTC).replace(second=0, microsecond=0)
    minutes = (last - timedelta(minutes=age) for age in range(days * 24 * 60))
    daytime = [moment for moment in minutes if 7 <= moment.hour < 17]
    if count > len(daytime):
        raise ValueError(f"{days} days hold at most {len(daytime)} pictures, not {count}.")
    return [daytime[index * len(daytime) // count] for index in reversed(range(count))]


def write_log(path: Path, conditions: Mapping[datetime, Weather], rng: np.random.Generator) -> None:
    """Write readings that pass near `conditions` (UTC, oldest first) and end at the last of them."""
    first, last = min(conditions), max(conditions)
    times = [last - age * INTERVAL for age in range((last - first) // INTERVAL + 1, -1, -1)]
    seconds = np.array([time.timestamp() for time in times])
    known_seconds = [time.timestamp() for time in conditions]
    trend = [
        gaussian_filter1d(np.interp(seconds, known_seconds, series), lag)
        for series, lag in zip(np.transpose(list(conditions.values())), LAG, strict=True)
    ]
    daily_cycle = np.cos((seconds / 3600 - 15) * np.pi / 12)
    # Smoothing over 12 readings leaves white noise with a deviation of about 1 / 6.5.
    wander = 6.5 * gaussian_filter1d(rng.standard_normal((len(times), 4)), 12, axis=0)
    readings = np.transpose(trend) + np.outer(daily_cycle, AFTERNOON_EXCESS)
    readings = np.clip(readings + wander * WANDER, (-60, 3, 870, 0), (60, 100, 1085, 60))
    lines = [",".join(("time", *Weather._fields))]
    for time, reading in zip(times, readings, strict=True):
        lines.append(f"{time:%Y-%m-%dT%H:%M:%SZ}," + ",".join(f"{value:.1f}" for value in reading))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")

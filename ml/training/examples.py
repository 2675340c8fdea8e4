"""What training and prediction take in and give back. Free of torch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

WEATHER_VARIABLES = ("temperature_c", "humidity_pct", "station_pressure_hpa", "wind_speed_ms")

# A variable that is left out, or None, is absent.
Weather = Mapping[str, float | None]
WeatherRanges = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Example:
    path: Path
    weather: Weather = field(default_factory=dict)
    label: str = ""
    # What the run's frozen encoder makes of the picture, if that is known already.
    encoding: np.ndarray | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Prediction:
    label: str
    probabilities: dict[str, float]
    attention: np.ndarray  # (maps, height, width), over the central crop
    weather_used: dict[str, float]


def weather_ranges(examples: Sequence[Example]) -> WeatherRanges:
    """The lowest and highest value of each variable that is safe to learn from.

    A variable must vary, and be measured for all classes about equally often: otherwise merely having
    a reading would become a sign of the class.
    """
    totals, ranges = Counter(example.label for example in examples), {}
    for name in WEATHER_VARIABLES:
        measured = [(one.label, value) for one in examples if (value := one.weather.get(name)) is not None]
        counts, values = Counter(label for label, _ in measured), {value for _, value in measured}
        shares = [counts[label] / total for label, total in totals.items()]
        if len(values) > 1 and min(shares) >= max(shares) / 2:
            ranges[name] = (min(values), max(values))
    return ranges


def scale_weather(examples: Sequence[Example], ranges: WeatherRanges) -> np.ndarray:
    """Float32 (examples, 4) in [0, 1]. NaN marks a value that is absent, or that has no range."""
    values = [[example.weather.get(name) for name in WEATHER_VARIABLES] for example in examples]
    low, high = np.array([ranges.get(name, (np.nan, np.nan)) for name in WEATHER_VARIABLES]).T
    return ((np.array(values, dtype=float) - low) / (high - low)).clip(0, 1).astype(np.float32)

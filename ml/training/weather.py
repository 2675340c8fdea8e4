"""Which readings a model may learn from, and which it may trust afterwards. Free of torch."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ml.training.examples import Example, Weather

# How far past the training range a value may lie and still count as its nearer end: a quarter of the
# range, or else this much, which a short record may easily not have seen.
LEAST_MARGINS = {"temperature_c": 5, "humidity_pct": 15, "station_pressure_hpa": 10, "wind_speed_ms": 5}
MARGIN_SHARE = 0.25
WEATHER_VARIABLES = tuple(LEAST_MARGINS)
OTHER_PRESSURES = {"sea_level_pressure_hpa": "sea-level pressure", "altimeter_hpa": "an altimeter setting"}
NOT_MEASURED = "not measured"

WeatherRanges = dict[str, tuple[float, float]]


class Screened(NamedTuple):
    used: dict[str, float]
    unused: dict[str, str]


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


def describe_weather(examples: Sequence[Example], ranges: WeatherRanges) -> str:
    measured = {name for one in examples for name, value in one.weather.items() if value is not None}
    text = f"Weather used: {', '.join(ranges) or 'none'}."
    if unused := [name for name in WEATHER_VARIABLES if name in measured and name not in ranges]:
        text += f" Left out, as it is constant or some class mostly lacks it: {', '.join(unused)}."
    if "station_pressure_hpa" not in measured and measured & set(OTHER_PRESSURES):
        text += " The readings have no station pressure, and no other kind stands in for it."
    return text


def screen(weather: Weather, ranges: WeatherRanges) -> Screened:
    """A value unlike any in training is a broken sensor, another unit or another place, so it is absent."""
    screened = Screened({}, {})
    for name, (low, high) in ranges.items():
        value, margin = weather.get(name), max(LEAST_MARGINS[name], MARGIN_SHARE * (high - low))
        if value is None:
            others = [title for other, title in OTHER_PRESSURES.items() if weather.get(other) is not None]
            is_other_kind = name == "station_pressure_hpa" and others
            screened.unused[name] = f"only {others[0]} was given" if is_other_kind else NOT_MEASURED
        elif low - margin <= value <= high + margin:
            screened.used[name] = value
        else:
            screened.unused[name] = f"{value:g} is far outside the training range of {low:g} to {high:g}"
    return screened


def scale_weather(readings: Sequence[Weather], ranges: WeatherRanges) -> np.ndarray:
    """Float32 (readings, 4) in [0, 1]. NaN marks a value that is not used."""
    values = [list(map(screen(reading, ranges).used.get, WEATHER_VARIABLES)) for reading in readings]
    low, high = np.array([ranges.get(name, (np.nan, np.nan)) for name in WEATHER_VARIABLES]).T
    return ((np.array(values, dtype=float) - low) / (high - low)).clip(0, 1).astype(np.float32)

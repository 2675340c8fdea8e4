"""A synthetic roadside camera: frames with and without sandstorms, and a weather log."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from ml.synthetic.noise import billows, colour, fractal, mix, ramp, sample, save_jpeg
from ml.synthetic.street import HORIZON, Street
from ml.synthetic.weather import Weather, daytime_moments, write_log

DAYS = 10
FRAME_INTERVAL = timedelta(minutes=5)
# Optical depth at the limit of visibility, where contrast has fallen to 2%.
KOSCHMIEDER = 3.912
STORM_WEATHER = Weather(32, 10, 1001, 19)
PALE_DUST, RED_DUST = colour(0.82, 0.7, 0.52), colour(0.74, 0.49, 0.28)

Rgb = tuple[float, float, float]


@dataclass(frozen=True)
class Air:
    """The atmosphere before any dust is added."""

    zenith: Rgb
    horizon: Rgb
    light: Rgb
    visibility_m: float
    cloudiness: float
    weather: Weather


CLEAR = Air((0.33, 0.53, 0.79), (0.76, 0.83, 0.89), (1.04, 1.02, 0.98), 30_000, 0.5, Weather(30, 28, 1011, 3))
OVERCAST = Air((0.5, 0.53, 0.58), (0.75, 0.76, 0.77), (0.7, 0.73, 0.79), 9000, 0.4, Weather(26, 52, 1009, 5))
FOG = Air((0.74, 0.76, 0.78), (0.76, 0.77, 0.78), (0.66, 0.7, 0.75), 380, 0, Weather(20, 94, 1014, 1))
LOW_SUN = Air((0.3, 0.41, 0.64), (1, 0.76, 0.5), (0.92, 0.75, 0.6), 20_000, 0.5, Weather(28, 34, 1011, 2.5))


@dataclass(frozen=True)
class Dust:
    """`strength` and `redness` run from 0 to 1. `arrival` is 0 with no wall in sight and 1 inside it."""

    strength: float = 0
    redness: float = 0.5
    arrival: float = 0


class RoadCamera:
    def __init__(self, size: tuple[int, int], rng: np.random.Generator) -> None:
        self.rng = rng
        self.street = Street(size, rng)
        self.x, y = np.meshgrid(*(np.linspace(0, 1, side, dtype=np.float32) for side in size))
        self.elevation = 1 - y / HORIZON
        self.vignette = 1 - 0.3 * ((self.x - 0.5) ** 2 + (y - 0.5) ** 2)
        self.clouds = fractal(rng, 1024, 260, 1.9)
        self.lumps = billows(rng, 1024, 210)

    def photograph(self, air: Air, dust: Dust, drift: float) -> np.ndarray:
        """A (3, H, W) frame. `drift` is how far the wind has moved the clouds, in texels."""
        surface, depth = self.street.with_traffic(self.rng)
        coverage = self.street.coverage
        height = np.maximum(self.elevation, 0)
        airlight = mix(colour(*air.horizon), colour(*air.zenith), height**0.7)
        clouds = sample(
            self.clouds, (self.x - 0.5) * 520 / (height + 0.4) + drift, 700 / (height + 0.4) + drift
        )
        cloud_opacity = air.cloudiness * ramp(clouds, -0.3, 2.2) * ramp(height, 0, 0.4)
        sky = mix(airlight, colour(*air.horizon) * 0.5 + 0.52, cloud_opacity)
        # Scattering model: what the air takes from a surface's light, it replaces with its own glow.
        transmission = np.exp(-KOSCHMIEDER / air.visibility_m * depth)
        light = colour(*air.light) * (1 - 0.3 * dust.strength * dust.arrival)
        picture = surface * light * transmission + airlight * (coverage * (1 - transmission))
        picture += sky * (1 - coverage)
        if dust.arrival:
            picture = mix(picture, *self._dust(dust, depth, drift))
        return picture * self.vignette + self.rng.random(depth.shape, dtype=np.float32) * 0.016

    def _dust(self, dust: Dust, depth: np.ndarray, drift: float) -> tuple[np.ndarray, np.ndarray]:
        """The colour and opacity of dust that begins at a wall some way ahead."""
        ahead = 1 - dust.arrival
        zoom = 0.6 + 0.6 * ahead
        lumps = sample(self.lumps, (self.x - 0.5) * 900 * zoom + drift, self.elevation * 290 * zoom)
        gusts = sample(self.clouds, self.x * 330 + drift * 9, self.elevation * 260)
        wall_top = (
            1.1 * dust.arrival + 1.2 * dust.arrival**4 - 0.3 * (self.x - 0.2) + 0.05 * lumps + 0.03 * gusts
        )
        visibility_m = 900 * 0.17**dust.strength
        path = np.maximum(depth - 1800 * ahead**2.5, 0) * (1 + 0.17 * gusts)
        opacity = (1 - np.exp(-KOSCHMIEDER / visibility_m * path)) * ramp(wall_top - self.elevation, 0, 0.07)
        relief = ahead**0.5 * (
            0.06 * lumps + 0.03 * gusts + 0.3 * ramp(self.elevation - wall_top, -0.6, 0) - 0.2
        )
        brightness = 1.04 - 0.17 * dust.strength + 0.018 * gusts + 0.05 * self.elevation + relief
        return mix(PALE_DUST, RED_DUST, dust.redness) * brightness, opacity


def write_camera(
    folder: Path,
    end: datetime,
    labelled: int = 120,
    unlabelled: int = 48,
    size: tuple[int, int] = (640, 360),
    seed: int = 0,
) -> None:
    """Write frames of `size` (width, height) to `folder/images`, and `folder/weather.csv`.

    Labelled frames of earlier days go into a folder for each class. The unlabelled ones beside those folders
    follow one storm up to `end`, in daylight whatever the hour.
    """
    rng = np.random.default_rng(seed)
    camera = RoadCamera(size, rng)
    end = end.astimezone(UTC).replace(microsecond=0)
    start = end - (unlabelled - 1) * FRAME_INTERVAL
    conditions = {}

    def record(time: datetime, label: str, air: Air, dust: Dust, drift: float) -> None:
        path = folder / "images" / label / f"cam_{time:%Y%m%d_%H%M%S}.jpg"
        save_jpeg(camera.photograph(air, dust, drift), path)
        storminess = dust.arrival**2 * (0.6 + 0.4 * dust.strength)
        conditions[time] = Weather(*mix(np.array(air.weather), np.array(STORM_WEATHER), storminess))

    times = daytime_moments(min(start, end).replace(hour=0, minute=0), DAYS, labelled)
    # Two frames of storm in every five, or spells twice as long when the days are full enough.
    spell = 2 if labelled >= 10 * DAYS else 1
    for index, time in enumerate(times):
        if index // spell % 5 in (1, 2):
            dust = Dust(rng.uniform(0.15, 1), rng.random(), min(rng.uniform(0.6, 2.2), 1))
            record(time, "sandstorm", CLEAR, dust, rng.uniform(0, 1024))
        else:
            choices = (
                (CLEAR, OVERCAST) if 10 <= time.hour < 15 else (LOW_SUN, FOG if time.hour < 10 else CLEAR)
            )
            air = choices[rng.integers(len(choices))]
            air = replace(air, visibility_m=air.visibility_m * rng.uniform(0.5, 1.5))
            record(time, "other", air, Dust(), rng.uniform(0, 1024))
    for index in range(unlabelled):
        progress = 1 - (unlabelled - 1 - index) / max(unlabelled - 1, 1)
        strength = float(np.interp(progress, (0.5, 0.72, 0.85, 1), (0.4, 1, 0.95, 0.62)))
        dust = Dust(strength, 0.2 + 0.6 * strength, float(np.interp(progress, (0.3, 0.6), (0, 1))))
        record(start + index * FRAME_INTERVAL, "", CLEAR, dust, 6 * index)
    write_log(folder / "weather.csv", conditions, rng)

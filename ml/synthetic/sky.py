"""A synthetic all-sky station: fisheye pictures of the seven sky types, and a weather log."""

from datetime import datetime
from pathlib import Path

import numpy as np

from ml.synthetic.noise import billows, colour, fractal, mix, ramp, sample, save_jpeg
from ml.synthetic.weather import Weather, daytime_moments, write_log
from ml.tasks import SKY

DAYS = 14
LATITUDE = np.radians(35)
TEXTURE_SIZE = 1024
WHITE = colour(1, 0.99, 0.97)
TYPICAL_WEATHER = {
    "cumulus": Weather(21, 56, 1015, 4),
    "altocumulus": Weather(19, 62, 1013, 3.5),
    "cirrus": Weather(21, 46, 1016, 3),
    "clear_sky": Weather(23, 38, 1018, 2),
    "stratocumulus": Weather(17, 78, 1012, 4.5),
    "cumulonimbus": Weather(16, 92, 1007, 9),
    "mixed": Weather(19, 64, 1013, 4.5),
}

# Opacity (H, W) and colour (3, H, W) of one cloud layer.
Layer = tuple[np.ndarray, np.ndarray]


class SkyCamera:
    """An equidistant fisheye lens that looks straight up, with north at the top and east on the left."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.rng = rng
        axis = np.linspace(-1.02, 1.02, size, dtype=np.float32)
        self.x, self.y = np.meshgrid(axis, axis)
        self.radius = np.hypot(self.x, self.y)
        self.up = np.cos(np.minimum(self.radius, 1) * np.pi / 2)
        # The added term stands in for the Earth's curve, which keeps a cloud deck finite at the horizon.
        self.reach = np.sinc(self.radius / 2) * np.pi / 2 / (self.up + 0.22)
        self.haze = ramp(self.radius, 0.6, 1.08)
        self.rough = fractal(rng, TEXTURE_SIZE, 170, 1.9)
        self.smooth = fractal(rng, TEXTURE_SIZE, 200, 3)
        self.cells = fractal(rng, TEXTURE_SIZE, 26, 3)
        self.lumps = billows(rng, TEXTURE_SIZE, 90)

        bearing = np.arctan2(self.y, self.x) / (2 * np.pi) + 0.5
        roofs = (rng.uniform(-0.04, 0.05, 71).astype(np.float32))[(bearing * 70).astype(int)]
        trees = 0.018 * sample(self.rough, bearing * TEXTURE_SIZE * 2, self.radius * 700) + 0.015
        lens = ramp(self.radius, 1, 1 - 3 / size) * (1 - 0.08 * self.radius**4)
        self.open_sky = lens * ramp(self.radius + np.maximum(roofs, trees) + 0.015, 1, 1 - 3 / size)
        self.skyline = (lens - self.open_sky) * np.where(
            roofs > trees, colour(0.26, 0.25, 0.25) + roofs * 2, colour(0.09, 0.13, 0.08)
        )

    def photograph(self, sky_type: str, time: datetime) -> np.ndarray:
        """A (3, H, W) picture, with the sun where it stands at the equinox."""
        hour_angle = (time.hour + time.minute / 60 - 12) * np.pi / 12
        west, south = np.sin(hour_angle), np.cos(hour_angle) * np.sin(LATITUDE)
        sun_zenith = np.arccos(np.cos(hour_angle) * np.cos(LATITUDE))
        sun_x, sun_y = (np.array([west, south]) / np.sin(sun_zenith) * sun_zenith * 2 / np.pi).tolist()
        sun_distance = np.sqrt((self.x - sun_x) ** 2 + (self.y - sun_y) ** 2)
        glow = np.exp(-3.2 * sun_distance)

        turbidity = self.rng.uniform(0, 0.22)
        paleness = turbidity + 0.6 * (1 - self.up) ** 2.5 + 0.55 * glow
        picture = mix(colour(0.13, 0.31, 0.66), colour(0.76, 0.87, 0.97), paleness)
        sunlight = np.exp(-((sun_distance / 0.03) ** 2)) + 0.75 * np.exp(-9 * sun_distance)
        for opacity, cloud in self._layers(sky_type):
            picture = mix(picture, cloud * (0.98 + 0.18 * glow), opacity)
            sunlight *= 1 - 0.96 * opacity
        picture += sunlight * colour(1, 0.9, 0.7)
        return picture * (self.open_sky * self.rng.uniform(0.95, 1.03)) + self.skyline

    def _layers(self, sky_type: str) -> list[Layer]:
        """The clouds of one sky, highest first."""
        if sky_type == "mixed":
            high = self._cirrus() if self.rng.random() < 0.5 else self._altocumulus(gaps=0.9)
            return [high, self._cumulus()]
        if sky_type == "clear_sky":
            return []
        painters = {
            "cumulus": self._cumulus,
            "altocumulus": self._altocumulus,
            "cirrus": self._cirrus,
            "stratocumulus": self._stratocumulus,
            "cumulonimbus": self._cumulonimbus,
        }
        return [painters[sky_type]()]

    def _deck(self, scale: float, flat: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Texture coordinates, turned at random, on a level deck or else on the dome of the sky."""
        turn = self.rng.uniform(0, 2 * np.pi)
        cos, sin = float(np.cos(turn)), float(np.sin(turn))
        stretch = (self.reach if flat else 1 + 0.7 * self.radius**2) * (scale * self.rng.uniform(0.8, 1.25))
        return (self.x * cos - self.y * sin) * stretch, (self.x * sin + self.y * cos) * stretch

    def _anywhere(self, texture: np.ndarray) -> np.ndarray:
        return np.roll(texture, self.rng.integers(TEXTURE_SIZE, size=2).tolist(), axis=(0, 1))

    def _cumulus(self) -> Layer:
        x, y = self._deck(185)
        heaps = self._anywhere(self.smooth)
        lumps = sample(self._anywhere(self.lumps), *self._deck(400, flat=False))
        fringe = sample(self.rough, x * 3, y * 3)
        excess = 0.17 * lumps + 0.13 * fringe - self.rng.uniform(0.35, 0.85)
        base = sample(heaps, x, y) + excess
        # A ray that misses the flat grey base may still meet the sunlit flank higher up.
        body = base
        for height in (0.08, 0.16, 0.24, 0.32):
            flank = sample(heaps, x * (1 + height), y * (1 + height)) + excess - 4 * height**2
            body = np.maximum(body, flank)
        shade = 0.62 * ramp(base, -0.1, 1.6) + ramp(body, 0, 0.7) * (0.16 - 0.1 * lumps + 0.04 * fringe)
        cloud = mix(WHITE, colour(0.48, 0.54, 0.65), shade * (1 - 0.6 * self.haze))
        return ramp(body, -0.12, 0.34) * (1 - 0.7 * self.haze**2), cloud

    def _altocumulus(self, gaps: float = 0.3) -> Layer:
        x, y = self._deck(230)
        sheet = sample(self._anywhere(self.smooth), x * 0.45, y * 0.45) + self.rng.uniform(0.7, 1.3) - gaps
        rows = np.sin(x * 0.2 + 2.5 * sheet) * self.rng.uniform(0, 0.7)
        cloudlets = sample(self.cells, x, y) + rows + 0.35 * sample(self.rough, x * 4, y * 4)
        density = cloudlets * (1 - self.haze) * 0.6 + np.minimum(sheet, 0.6)
        opacity = ramp(density, -0.45, 1.35) * ramp(sheet, -0.7, 0.4) * (0.95 - 0.5 * self.haze)
        return opacity, mix(WHITE, colour(0.7, 0.74, 0.82), ramp(density, 0.8, 3))

    def _cirrus(self) -> Layer:
        x, y = self._deck(150)
        drift = sample(self._anywhere(self.smooth), x * 0.25, y * 0.4)
        rough = self._anywhere(self.rough)
        tufts = sample(rough, x * 0.4, y * 0.9)
        across = y + 34 * np.sin(x / 110 + self.rng.uniform(0, 6)) + 9 * drift
        fibres = sample(rough, x * 0.35, across * 4.5)
        density = 0.55 * tufts + 0.3 * drift + 0.42 * fibres * (1 - self.haze) + self.rng.uniform(-0.1, 0.4)
        veil = self.rng.uniform(0, 0.15)
        return (veil + 0.72 * ramp(density, -0.6, 1.9)) * (1 - 0.6 * self.haze), WHITE

    def _stratocumulus(self) -> Layer:
        x, y = self._deck(190)
        rolls = sample(self._anywhere(self.lumps), x * 0.3, y * 0.5)
        thickness = 0.5 * rolls + 0.7 * sample(self._anywhere(self.rough), x, y * 1.4)
        thickness *= self.rng.uniform(0.45, 1.1) * (1 - self.haze)
        cloud = mix(colour(0.85, 0.86, 0.88), colour(0.47, 0.5, 0.56), ramp(thickness, -2.2, 2.4))
        return ramp(thickness, -3, -1.3), cloud * self.rng.uniform(0.9, 1.05)

    def _cumulonimbus(self) -> Layer:
        x, y = self._deck(130)
        lumps = sample(self._anywhere(self.lumps), x * 0.5, y * 0.5)
        scud = sample(self._anywhere(self.rough), x, y)
        # The base fills most of the sky, and daylight comes in under one edge of it.
        mass = self.rng.uniform(0.9, 2.2) + x / 130 + (0.3 * scud + 0.35 * lumps) * (1 - 0.7 * self.haze)
        base = colour(0.2, 0.23, 0.29) * self.rng.uniform(1, 1.4)
        cloud = mix(colour(0.8, 0.8, 0.8), base, ramp(mass, -1.2, 1.7) * (1 - 0.2 * self.haze))
        cloud *= 1 - (0.12 * lumps + 0.08 * scud) * (1 - self.haze)
        return ramp(mass, -3.2, -1.8), cloud


def write_sky_station(
    folder: Path, end: datetime, per_class: int = 20, unlabelled: int = 28, size: int = 512, seed: int = 0
) -> None:
    """Write two weeks of `size`-pixel pictures to `folder/images`, and `folder/weather.csv`.

    Labelled pictures go into a folder for each class, and the newest `unlabelled` beside those folders.
    """
    rng = np.random.default_rng(seed)
    camera = SkyCamera(size, rng)
    # Every type comes once a round, so that none is confined to a few days.
    labels = [str(key) for _ in range(per_class) for key in rng.permutation(SKY.class_keys)]
    sky_types = labels + [str(key) for key in rng.choice(SKY.class_keys, unlabelled)]
    schedule = dict(zip(daytime_moments(end, DAYS, len(sky_types)), sky_types, strict=True))
    for index, (time, sky_type) in enumerate(schedule.items()):
        parent = folder / "images" / (sky_type if index < len(labels) else "")
        save_jpeg(camera.photograph(sky_type, time), parent / f"sky_{time:%Y%m%d_%H%M%S}.jpg")
    write_log(folder / "weather.csv", {time: TYPICAL_WEATHER[key] for time, key in schedule.items()}, rng)

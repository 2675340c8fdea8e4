"""A synthetic Sentinel-2 series of farmland, with clouds and their masks."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import from_origin
from scipy import ndimage
from scipy.spatial import KDTree

from ml.synthetic.noise import colour, fractal, mix, ramp

BANDS = ("B02", "B03", "B04", "B05", "B08")
REVISIT_DAYS = 10
# The share of each date, oldest first, that lies under cloud. Shadows add about half as much again.
CLOUD_COVER = (0, 0.03, 0.22, 0, 0)
SOIL = colour(0.075, 0.105, 0.135, 0.16, 0.21)
CROP = colour(0.028, 0.068, 0.032, 0.11, 0.47)
STRAW = colour(0.1, 0.15, 0.185, 0.23, 0.31)
WOOD = colour(0.02, 0.042, 0.022, 0.07, 0.3)
WATER = colour(0.058, 0.062, 0.036, 0.035, 0.02)
TRACK = colour(0.125, 0.145, 0.16, 0.18, 0.23)
ROOF = colour(0.125, 0.135, 0.165, 0.18, 0.22)
CLOUD = colour(0.56, 0.55, 0.55, 0.56, 0.6)


def _borders(regions: np.ndarray) -> np.ndarray:
    return ndimage.maximum_filter(regions, 2) != ndimage.minimum_filter(regions, 2)


class Farmland:
    """One landscape, `size` pixels square, whose crops change from day to day."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        y, x = np.mgrid[:size, :size].astype(float)
        estates = 4 + size**2 // 4500
        centres = rng.uniform(0, size, (estates, 2))
        bent = np.dstack([x, y]) + np.dstack([fractal(rng, size, 150, 5) for _ in "xy"]) * 1.5
        estate = KDTree(centres).query(bent)[1]
        turn = rng.uniform(0, np.pi, estates)[estate]
        along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
        strip = np.floor(across / 17 + 0.35 * np.sin(across / 11)).astype(int)
        plot = np.floor(along / rng.uniform(18, 48, 64)[strip % 64] + rng.random(64)[strip % 64])
        field = np.unique(estate * 1e6 + strip * 1e3 + plot, return_inverse=True)[1].reshape(size, size)

        def by_field(low: float, high: float) -> np.ndarray:
            return rng.uniform(low, high, field.max() + 1)[field]

        self.green_day = by_field(-85, 35)
        self.growth_days = by_field(10, 28)
        self.harvest_day = self.green_day + by_field(65, 110)
        self.green_day += 3 * fractal(rng, size, 25, 1.4)
        self.vigour = by_field(0.7, 1)
        self.tone = by_field(0.8, 1.15) + 0.035 * fractal(rng, size, 30, 1.2) + 0.015 * np.sin(across * 2)

        course = size * (0.62 - 0.3 * x / size) + 15 * np.sin(
            x / 19 + 1.3 * np.sin(x / 47) + rng.uniform(0, 6)
        )
        to_river = np.abs(y - course) / np.hypot(1, np.gradient(course, axis=1))
        canopy = fractal(rng, size, 4)
        wooded = np.maximum(ramp(fractal(rng, size, 120, 2.2), 1.2, 1.3), ramp(to_river + 1.5 * canopy, 7, 4))
        hedges = _borders(field) * ramp(fractal(rng, size, 40), -1, 1.5)
        to_village = np.hypot(x - 0.68 * size, y - 0.72 * size) / size
        village = ramp(to_village + 0.022 * fractal(rng, size, 30), 0.09, 0.06)
        houses = village * ramp(fractal(rng, size, 3), -0.2, 0.6) * (np.sin(across) > -0.7)
        self.fixtures = (
            (WOOD, 0.7 * hedges),
            (TRACK, 0.75 * _borders(estate)),
            (WOOD * (1 + 0.17 * canopy), np.maximum(wooded, 0.55 * village)),
            (ROOF * rng.uniform(0.6, 1.5, (size, size)), houses),
            (WATER, ramp(to_river, 3.4, 2)),
        )

    def reflectance(self, day: int) -> np.ndarray:
        """Cloud-free reflectance (bands, H, W), `day` days after the first date."""
        cover = self.vigour * ramp((day - self.green_day) / self.growth_days, -1, 1)
        ground = mix(SOIL, mix(CROP, STRAW, ramp(day - self.harvest_day, -25, 0)), cover)
        scene = np.where(day > self.harvest_day, (SOIL + STRAW) / 2, ground) * self.tone
        for spectrum, share in self.fixtures:
            scene = mix(scene, spectrum, share)
        return ndimage.gaussian_filter(scene, (0, 0.5, 0.5))


def add_clouds(scene: np.ndarray, cover: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The scene under clouds and their shadows, and a mask (H, W) of every pixel that they changed."""
    size = scene.shape[-1]
    density = fractal(rng, size, size / 1.6, 2.1)
    density -= np.quantile(density, 1 - cover)
    opacity = ramp(density, 0, 0.9)
    shadow = np.roll(ramp(density, 0, 0.6), (-size // 24, -size // 32), axis=(0, 1))
    cloud = CLOUD * (0.5 + 0.25 * density + 0.04 * fractal(rng, size, 14))
    return mix(scene * (1 - 0.62 * shadow), cloud, opacity), (opacity > 0) | (shadow > 0)


def write_series(folder: Path, end: date, size: int = 256, seed: int = 0) -> None:
    """Write five scenes of `size` 10 m pixels, the last on `end`, each with a mask of cloud and shadow."""
    rng = np.random.default_rng(seed)
    land = Farmland(size, rng)
    folder.mkdir(parents=True, exist_ok=True)
    for index, cover in enumerate(CLOUD_COVER):
        scene, mask = land.reflectance(index * REVISIT_DAYS), np.zeros((size, size), dtype=bool)
        if cover:
            scene, mask = add_clouds(scene, cover, rng)
        scene = np.clip(scene + rng.normal(0, 0.0015, scene.shape), 0.001, 1)
        day = end - timedelta(days=(len(CLOUD_COVER) - 1 - index) * REVISIT_DAYS)
        _write_raster(folder / f"{day:%Y-%m-%d}.tif", scene.astype(np.float32), BANDS)
        _write_raster(folder / f"{day:%Y-%m-%d}_mask.tif", mask[None].astype(np.uint8), ("cloud or shadow",))


def _write_raster(path: Path, bands: np.ndarray, descriptions: Sequence[str]) -> None:
    count, height, width = bands.shape
    grid = {"crs": "EPSG:32633", "transform": from_origin(500_000, 5_400_000, 10, 10)}
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=bands.dtype, **grid) as raster:
        raster.write(bands)
        raster.descriptions = tuple(descriptions)

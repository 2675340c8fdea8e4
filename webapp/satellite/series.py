"""One pixel's NDVI through a site's dates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from ml.cloud_removal.colours import Colours, ndvi, ndvi_deviation
from ml.cloud_removal.grids import Grid, pixel_on
from ml.cloud_removal.rasters import open_raster
from ml.cloud_removal.scenes import open_scene
from ml.cloud_removal.scores import NORMAL_QUANTILE
from ml.cloud_removal.terms import FILLED, UNCERTAINTY
from ml.errors import InputError
from webapp.satellite.models import Reconstruction, Scene


@dataclass(frozen=True)
class Point:
    """`low` and `high` are the 95% interval of a filled value. `reconstruction` is None for a clear one."""

    date: date
    ndvi: float
    low: float
    high: float
    reconstruction: int | None


def ndvi_series(origin: Scene, column: int, row: int, preferred: Reconstruction | None = None) -> list[Point]:
    """The dates on which that pixel of `origin` is clear, or filled by `preferred` or another result."""
    if not (0 <= column < origin.width and 0 <= row < origin.height):
        raise InputError(f"Columns go from 0 to {origin.width - 1}, and rows from 0 to {origin.height - 1}.")
    with open_raster(origin.path) as raster:
        grid = raster.grid
    scenes = origin.site.scenes.exclude(date=None).prefetch_related("reconstructions")
    points = (next(_points(scene, grid, column, row, preferred), None) for scene in scenes)
    return [point for point in points if point]


def _points(
    scene: Scene, grid: Grid, column: int, row: int, preferred: Reconstruction | None
) -> Iterator[Point]:
    """Every value that the scene has for the pixel, best first."""
    with open_scene(scene.source) as reader:
        colours, pixel = Colours.of(reader.bands), pixel_on(reader.grid, grid, column, row)
        if pixel is None or colours.infrared is None:
            return
        order, spectral = [colours.red, colours.infrared], reader.bands.spectral
        seen = reader.clear_values(pixel)[order]
    yield from _point(scene, seen, np.zeros_like(seen), None)
    for result in sorted(scene.reconstructions.all(), key=lambda one: one != preferred):
        with open_raster(result.path(FILLED)) as filled, open_raster(result.path(UNCERTAINTY)) as uncertainty:
            values, errors = filled.values(spectral, pixel)[order], uncertainty.read(spectral, pixel)[order]
        if errors.all():
            yield from _point(scene, values, errors, result.pk)


def _point(scene: Scene, values: np.ndarray, errors: np.ndarray, result: int | None) -> Iterator[Point]:
    red, infrared = scene.calibration.reflectance(values)
    value = ndvi(red, infrared).item()
    reach = NORMAL_QUANTILE * ndvi_deviation(red, infrared, *errors * scene.calibration.scale).item()
    if scene.date and math.isfinite(value):
        yield Point(scene.date, value, max(value - reach, -1), min(value + reach, 1), result)

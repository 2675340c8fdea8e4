"""A scene: one date's bands and its cloud mask. Nothing here imports torch."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ml.cloud_removal import masks, rasters
from ml.cloud_removal.grids import Grid, Layer
from ml.errors import InputError

# A mask that was cut out on another grid may miss a rim of the scene.
MAX_UNCOVERED_SHARE = 0.02
COVER_CHECK_SIDE = 128


@dataclass(frozen=True)
class Scene:
    """Without `mask`, a band of the scene that is described as SCL or Fmask serves as one."""

    path: Path
    mask: Path | None = None


@dataclass(frozen=True)
class SceneInfo:
    """`cloud_share` is the part of the pixels with data that the mask rejects; None without a mask."""

    width: int
    height: int
    band_names: tuple[str, ...]
    cloud_share: float | None


class SceneReader:
    """An open scene, read in windows of its own grid."""

    def __init__(self, dataset: DatasetReader, mask: masks.Mask | None) -> None:
        self.dataset = dataset
        self.name = rasters.name_of(dataset)
        self.grid = Grid.of(dataset)
        self.band_names = tuple(text or f"Band {n}" for n, text in enumerate(dataset.descriptions, 1))
        self.bands = spectral_bands(dataset)
        self.mask = self._align(mask) if mask else None

    def values(self, window: Window) -> np.ndarray:
        """Float32 (spectral bands, rows, columns), NaN where there is no data."""
        return rasters.read_values(self.dataset, self.bands, window)

    def masked(self, window: Window) -> np.ndarray:
        """Boolean (rows, columns): what the mask rejects or does not reach."""
        if self.mask is None:
            return np.zeros((window.height, window.width), bool)
        return self.mask.read(window)[0] != 0

    def clear_values(self, window: Window) -> np.ndarray:
        """As `values`, with NaN under the mask too."""
        return np.where(self.masked(window), np.float32(np.nan), self.values(window))

    def on(self, target: "SceneReader") -> Layer:
        """The clear values on the target's grid. Masking comes first, so no cloud bleeds into them."""
        if not overlaps(self.grid, target.grid, f"{self.name} and {target.name}"):
            raise InputError(
                f"{self.name} does not overlap {target.name}. Give references of the same place."
            )
        return Layer(self.grid, len(self.bands), self.clear_values).on(target.grid, Resampling.bilinear)

    def _align(self, mask: masks.Mask) -> Layer:
        grid, name = Grid.of(mask.dataset), rasters.name_of(mask.dataset)
        drawn_by_hand = grid.crs is None and grid.transform.is_identity
        if self.grid.matches(grid) or (drawn_by_hand and mask.dataset.shape == self.dataset.shape):
            return Layer(self.grid, 1, mask.read)
        if not overlaps(grid, self.grid, f"{name} and {self.name}") or not self._covered_by(grid):
            raise InputError(f"{name} does not cover {self.name}. Give the mask of the whole scene.")
        return Layer(grid, 1, mask.read).on(self.grid, Resampling.nearest)

    def _covered_by(self, grid: Grid) -> bool:
        shape = rasters.reduced_shape(self.dataset, COVER_CHECK_SIDE)
        probes = np.argwhere(np.isfinite(rasters.read_values(self.dataset, self.bands, shape=shape)[0]))
        if not len(probes):
            return True
        rows, columns = grid.locate(self.grid, *((probes + 0.5) * self.dataset.shape // shape).T)
        inside = (rows >= 0) & (rows < grid.height) & (columns >= 0) & (columns < grid.width)
        return bool(1 - inside.mean() <= MAX_UNCOVERED_SHARE)


def overlaps(grid: Grid, other: Grid, names: str) -> bool:
    if grid.matches(other):
        return True
    advice = f"{names} cannot be aligned. Give both a coordinate system, or put them on the same grid."
    if grid.crs is None or other.crs is None:
        raise InputError(advice)
    try:
        return grid.footprint(other) is not None
    except CPLE_BaseError as error:
        raise InputError(advice) from error


def spectral_bands(dataset: DatasetReader) -> list[int]:
    """0-based numbers of the bands that hold measurements rather than a mask."""
    bands = sorted(set(range(dataset.count)) - {mask.band for mask in masks.mask_bands(dataset)})
    if not bands:
        raise InputError(f"{rasters.name_of(dataset)} is a mask. Give it as the mask of its scene.")
    return bands


@contextmanager
def open_scene(scene: Scene) -> Iterator[SceneReader]:
    with ExitStack() as files:
        dataset = files.enter_context(rasters.open_raster(scene.path))
        if scene.mask is None:
            yield SceneReader(dataset, next(iter(masks.mask_bands(dataset)), None))
        else:
            yield SceneReader(dataset, masks.mask_in(files.enter_context(rasters.open_raster(scene.mask))))


def describe(scene: Scene) -> SceneInfo:
    """Check a scene and measure its cloud. Every pixel is read, as a truncated file opens without fault."""
    with_data = cloudy = 0
    with open_scene(scene) as reader:
        for tile in reader.grid.tiles():
            has_data = np.isfinite(reader.values(tile)[0])
            with_data += int(has_data.sum())
            cloudy += int((has_data & reader.masked(tile)).sum())
    if not with_data:
        raise InputError(f"{reader.name} holds only nodata. Give a scene that shows the site.")
    cloud_share = cloudy / with_data if reader.mask else None
    return SceneInfo(reader.grid.width, reader.grid.height, reader.band_names, cloud_share)

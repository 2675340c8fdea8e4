"""Pixel grids, their windows, and warping from one grid to another a window at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from affine import Affine
from rasterio import transform, warp, windows
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.windows import Window

from ml.errors import InputError

TILE_SIDE = 512
METRES_PER_DEGREE = 111_320


@dataclass(frozen=True)
class Grid:
    crs: CRS | None
    transform: Affine
    width: int
    height: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def pixel_metres(self) -> float | None:
        """Approximate side of a pixel on the ground; None without a coordinate system."""
        if self.crs is None:
            return None
        unit = METRES_PER_DEGREE if self.crs.is_geographic else self.crs.units_factor[1]
        return math.hypot(self.transform.b, self.transform.e) * unit

    def tiles(self, side: int = TILE_SIDE) -> list[Window]:
        return windows.subdivide(self.whole, side, side)

    def part(self, window: Window) -> Grid:
        return Grid(self.crs, windows.transform(window, self.transform), window.width, window.height)

    def reduced(self, longest_side: int) -> Grid:
        """The same ground in pixels that fit within `longest_side`. A small grid keeps its own."""
        factor = min(1, longest_side / max(self.shape))
        height, width = (max(1, round(side * factor)) for side in self.shape)
        return Grid(
            self.crs, self.transform @ Affine.scale(self.width / width, self.height / height), width, height
        )

    def padded(self, window: Window, margin: int) -> Window:
        """`window` grown by `margin` pixels on each side, as far as the grid goes."""
        left, top = window.col_off - margin, window.row_off - margin
        return Window(left, top, window.width + 2 * margin, window.height + 2 * margin).intersection(
            self.whole
        )

    def matches(self, other: Grid) -> bool:
        """Whether the two have the same pixels, to a thousandth of a pixel."""
        if (self.crs, self.width, self.height) != (other.crs, other.width, other.height):
            return False
        corners = [0, 0, self.height], [0, self.width, 0]
        xs, ys = transform.xy(other.transform, *corners, offset="ul")
        return np.allclose(transform.rowcol(self.transform, xs, ys, op=float), corners, rtol=0, atol=1e-3)

    def locate(self, other: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Fractional (row, column) on this grid, shape (2, n), of pixel centres of `other`."""
        xs, ys = warp.transform(other.crs, self.crs, *transform.xy(other.transform, rows, columns))
        return np.array(transform.rowcol(self.transform, xs, ys, op=float))

    def footprint(self, other: Grid) -> Window | None:
        """The window of this grid that `other` lies over, or None if they are apart."""
        bounds = transform.array_bounds(other.height, other.width, other.transform)
        west, south, east, north = bounds = warp.transform_bounds(other.crs, self.crs, *bounds)
        if not np.isfinite(bounds).all():
            return None
        rows, columns = transform.rowcol(
            self.transform, [west, east] * 2, [south] * 2 + [north] * 2, op=float
        )
        top, bottom = max(0, math.floor(min(rows))), min(self.height, math.ceil(max(rows)))
        left, right = max(0, math.floor(min(columns))), min(self.width, math.ceil(max(columns)))
        return Window(left, top, right - left, bottom - top) if top < bottom and left < right else None


def within_window(inner: Window, outer: Window) -> Window:
    """`inner`, counted from the corner of `outer`."""
    return Window(inner.col_off - outer.col_off, inner.row_off - outer.row_off, inner.width, inner.height)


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


def share_ground(grid: Grid, other: Grid) -> bool:
    """As `overlaps`, where grids that cannot be aligned simply do not."""
    try:
        return overlaps(grid, other, "")
    except InputError:
        return False


def pixel_on(grid: Grid, other: Grid, column: int, row: int) -> Window | None:
    """The pixel of `grid` under the centre of a pixel of `other`, if there is one."""
    if not grid.matches(other):
        if not share_ground(grid, other):
            return None
        row, column = map(math.floor, grid.locate(other, np.array([row]), np.array([column])).ravel())
    return Window(column, row, 1, 1) if 0 <= column < grid.width and 0 <= row < grid.height else None


@dataclass(frozen=True)
class Layer:
    """Values on a grid. `read` gives float32 (bands, rows, columns), with NaN where there is none."""

    grid: Grid
    bands: int
    read: Callable[[Window], np.ndarray]

    @classmethod
    def of(cls, grid: Grid, values: np.ndarray) -> Layer:
        return cls(grid, len(values), lambda window: values[:, *window.toslices()])

    def on(self, grid: Grid, resampling: Resampling) -> Layer:
        """The same values on another grid. NaN takes no part in the resampling."""
        if self.grid.matches(grid):
            return self
        return Layer(grid, self.bands, lambda window: self._warp(grid.part(window), resampling))

    def _warp(self, grid: Grid, resampling: Resampling) -> np.ndarray:
        values = np.full((self.bands, grid.height, grid.width), np.nan, np.float32)
        ratio = math.ceil((grid.pixel_metres or 1) / (self.grid.pixel_metres or 1))
        # A finer source is read in smaller pieces, so that memory does not grow with its resolution.
        for tile in grid.tiles(max(1, 2 * TILE_SIDE // ratio)):
            if window := self.grid.footprint(grid.part(tile)):
                piece = self._reproject(self.grid.padded(window, ratio + 1), grid.part(tile), resampling)
                values[:, *tile.toslices()] = piece
        return values

    def _reproject(self, window: Window, grid: Grid, resampling: Resampling) -> np.ndarray:
        return warp.reproject(
            self.read(window),
            np.empty((self.bands, grid.height, grid.width), np.float32),
            src_transform=self.grid.part(window).transform,
            src_crs=self.grid.crs,
            src_nodata=np.nan,
            dst_transform=grid.transform,
            dst_crs=grid.crs,
            dst_nodata=np.nan,
            resampling=resampling,
        )[0]

"""Overlapping windows, and joining their fills without a seam."""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from rasterio.windows import Window

SIDE = 768
MARGIN = 32
# With more bands than this in all the scenes together, windows shrink so that memory does not grow.
BANDS_AT_FULL_SIDE = 28


class Place(NamedTuple):
    """The cores cover the scene once. `window` is the core with its margin."""

    core: Window
    window: Window


class Fill(NamedTuple):
    """Some pixels of the scene: `rows` and `columns` are (pixels,), the rest (bands, pixels)."""

    rows: np.ndarray
    columns: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, window: Window, filled: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> Fill:
        rows, columns = np.nonzero(filled)
        places = (np.asarray(one, np.int32) for one in (rows + window.row_off, columns + window.col_off))
        return cls(*places, *(np.ascontiguousarray(one, np.float32) for one in (mean, deviation)))

    @classmethod
    def joined(cls, fills: Iterable[Fill], bands: int) -> Fill:
        empty = cls(*np.zeros((2, 0), np.int32), *np.zeros((2, bands, 0), np.float32))
        return cls(*(np.concatenate(parts, axis=-1) for parts in zip(empty, *fills, strict=True)))


def places_in(shape: tuple[int, int], bands: int) -> list[Place]:
    side = SIDE * min(1, math.sqrt(BANDS_AT_FULL_SIDE / bands))
    edges = [
        np.linspace(0, length, math.ceil(length / side) + 1).round().astype(int).tolist() for length in shape
    ]
    places = []
    for spans in itertools.product(*map(itertools.pairwise, edges)):
        padded = [
            (max(0, start - MARGIN), min(length, stop + MARGIN))
            for (start, stop), length in zip(spans, shape, strict=True)
        ]
        places.append(Place(Window.from_slices(*spans), Window.from_slices(*padded)))
    return places


def distance(first: Window, second: Window) -> float:
    return math.hypot(first.col_off - second.col_off, first.row_off - second.row_off)


def blend(area: Window, bands: int, fills: Iterable[tuple[Window, Fill]]) -> tuple[np.ndarray, np.ndarray]:
    """Mean and deviation (bands, rows, columns) of `area`, NaN where nothing was filled.

    A window's weight falls to nothing across the strip that it shares with the next.
    """
    sums = np.zeros((2 * bands + 1, area.height * area.width), np.float32)
    for window, fill in fills:
        rows, columns = fill.rows - area.row_off, fill.columns - area.col_off
        inside = np.flatnonzero((rows >= 0) & (rows < area.height) & (columns >= 0) & (columns < area.width))
        weight = _ramp(fill.rows[inside] - window.row_off, window.height)
        weight *= _ramp(fill.columns[inside] - window.col_off, window.width)
        pixels = rows[inside] * area.width + columns[inside]
        for total, values in zip(sums, (*fill.mean, *fill.deviation), strict=False):
            total[pixels] += weight * values[inside]
        sums[-1, pixels] += weight
    with np.errstate(invalid="ignore"):
        mean, deviation = (sums[:-1] / sums[-1]).reshape(2, bands, area.height, area.width)
    return mean, deviation


def _ramp(positions: np.ndarray, length: int) -> np.ndarray:
    return np.minimum(np.minimum(positions, length - 1 - positions) + 0.5, 2 * MARGIN).astype(np.float32)

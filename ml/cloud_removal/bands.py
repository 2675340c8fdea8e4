"""A scene's bands on one grid, whether they come in one file or one file each."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Protocol

import numpy as np
from rasterio.enums import ColorInterp, Resampling
from rasterio.windows import Window

from ml.cloud_removal import masks
from ml.cloud_removal.calibration import Calibration
from ml.cloud_removal.grids import Grid, Layer, overlaps
from ml.cloud_removal.rasters import Raster, to_stored
from ml.errors import InputError

FLAG_BAND = re.compile(r"QA(?![a-z])|MSK_|AOT$|WVP$|TCI_")


class Bands(Protocol):
    """`spectral` are the 0-based bands that hold measurements rather than a mask or flags."""

    grid: Grid
    dtype: str
    nodata: float | None
    spectral: list[int]
    # What a copy must carry: descriptions, units, scales, offsets and colorinterp, as rasterio names them.
    labels: dict[str, tuple]

    def stored(self, window: Window) -> np.ndarray:
        """All bands (bands, rows, columns), exactly as the file has them."""

    def values(self, window: Window | None = None, shape: tuple[int, int] | None = None) -> np.ndarray:
        """The spectral bands in float32, NaN where there is no data. `shape` reduces the whole scene."""


class OneFile:
    def __init__(self, raster: Raster) -> None:
        dataset = raster.dataset
        self.raster, self.grid, self.dtype = raster, raster.grid, dataset.dtypes[0]
        self.nodata: float | None = dataset.nodata
        described = {mask.band for mask in masks.mask_bands(raster)}
        self.spectral = [
            band for band in range(dataset.count) if band not in described and not _is_flags(raster, band)
        ]
        if not self.spectral:
            raise InputError(f"{raster.name} is a mask. Give it as the mask of its scene.")
        self.labels = {
            name: getattr(dataset, name)
            for name in ("descriptions", "units", "scales", "offsets", "colorinterp")
        }

    def stored(self, window: Window) -> np.ndarray:
        return self.raster.read(range(self.raster.dataset.count), window)

    def values(self, window: Window | None = None, shape: tuple[int, int] | None = None) -> np.ndarray:
        return self.raster.values(self.spectral, window, shape)


class BandFiles:
    """Coarser bands are enlarged bilinearly to the finest one's grid, with their nodata left out first."""

    def __init__(self, rasters: Mapping[str, Raster]) -> None:
        self.rasters = list(rasters.values())
        finest = max(self.rasters, key=lambda one: one.grid.width * one.grid.height)
        self.grid, self.dtype, self.spectral = (
            finest.grid,
            finest.dataset.dtypes[0],
            list(range(len(rasters))),
        )
        for raster in self.rasters:
            names = f"{raster.name} and {finest.name}"
            if raster.dataset.count > 1:
                raise InputError(f"{raster.name} is named as one band but holds several. Rename it.")
            if raster.dataset.dtypes[0] != self.dtype or not overlaps(raster.grid, self.grid, names):
                raise InputError(
                    f"{names} differ in their type of number or their place. Keep each scene's bands apart."
                )
        tag = finest.dataset.nodata
        self.nodata: float | None = 0 if tag is None and self.dtype.startswith("uint") else tag
        own = (Layer(one.grid, 1, partial(one.values, [0])) for one in self.rasters)
        self.layers = [layer.on(self.grid, Resampling.bilinear) for layer in own]
        self.labels: dict[str, tuple] = {
            "descriptions": tuple(rasters),
            "scales": tuple(one.dataset.scales[0] for one in self.rasters),
            "offsets": tuple(one.dataset.offsets[0] for one in self.rasters),
        }

    def stored(self, window: Window) -> np.ndarray:
        return np.concatenate(
            [self._stored(*pair, window) for pair in zip(self.rasters, self.layers, strict=True)]
        )

    def values(self, window: Window | None = None, shape: tuple[int, int] | None = None) -> np.ndarray:
        if window:
            values = np.concatenate([layer.read(window) for layer in self.layers])
        else:
            values = np.concatenate([raster.values([0], shape=shape) for raster in self.rasters])
        values[:, np.isnan(values).any(axis=0)] = np.nan
        return values

    def _stored(self, raster: Raster, layer: Layer, window: Window) -> np.ndarray:
        if raster.grid.matches(self.grid):
            return raster.read([0], window)
        return to_stored(layer.read(window), self.dtype, self.nodata)


def _is_flags(raster: Raster, band: int) -> bool:
    if FLAG_BAND.match(raster.dataset.descriptions[band] or ""):
        return True
    # GDAL also calls the fourth band of any 8-bit file transparency, which may well be infrared.
    is_alpha = raster.dataset.colorinterp[band] == ColorInterp.alpha
    return is_alpha and len(np.unique(raster.read([band], shape=raster.grid.reduced(128).shape))) <= 2


def tagged_calibration(bands: Bands) -> Calibration | None:
    scale, offset = (bands.labels[name][bands.spectral[0]] for name in ("scales", "offsets"))
    is_tagged = (scale, offset) != (1, 0) and scale > 0 and np.isfinite(scale + offset)
    return Calibration(scale, round(offset / scale, 6), "the file's tags") if is_tagged else None

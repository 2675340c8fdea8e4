"""Pictures of any part of a raster, for pages. Each reads that part alone, or its overview."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image
from rasterio.windows import Window

from ml.cloud_removal.bands import OneFile
from ml.cloud_removal.calibration import Calibration
from ml.cloud_removal.colours import Colours, ndvi
from ml.cloud_removal.rasters import Raster, open_raster
from ml.cloud_removal.terms import NDVI, TRUE

STRETCH_SIDE = 512
PERCENTILES = (1, 99)
# Cloud is white: even its darkest colour is this much reflectance above the scene's darkest.
CLOUD_REFLECTANCE = 0.15
GAMMA = 0.75


@dataclass(frozen=True)
class Ramp:
    """Evenly spaced colours from `low` to `high`."""

    colours: tuple[str, ...]
    low: float
    high: float

    def paint(self, values: np.ndarray) -> Image.Image:
        stops = np.array([list(bytes.fromhex(colour[1:])) for colour in self.colours])
        table = np.column_stack(
            [np.interp(np.linspace(0, len(stops) - 1, 255), range(len(stops)), one) for one in stops.T]
        )
        levels = np.clip((values - self.low) / (self.high - self.low), 0, 1) * 254
        image = Image.fromarray(np.nan_to_num(levels.round(), nan=255).astype(np.uint8))
        image.putpalette(table.round().astype(np.uint8).tobytes() + bytes(3))
        image.info["transparency"] = 255
        return image


# Water, then brown to blue-green, and viridis: both keep their order under colour blindness.
NDVI_RAMP = Ramp(("#3b5b92", "#8c510a", "#d8b365", "#f6e8c3", "#80cdc1", "#35978f", "#003c30"), -0.2, 1)
VIRIDIS = ("#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725")


def picture(
    path: Path,
    calibration: Calibration,
    side: int,
    view: str = TRUE,
    window: Window | None = None,
    stretch_like: Path | None = None,
) -> Image.Image:
    """Nodata is transparent. Files given one `stretch_like` share its contrast."""
    values = _channels(path, calibration, side, view, window)
    if view == NDVI:
        return NDVI_RAMP.paint(ndvi(values[1], values[0]))
    return paint(values, _file_stretch(stretch_like or path, calibration, view))


def paint(channels: np.ndarray, stretch: np.ndarray) -> Image.Image:
    low, high = stretch
    levels = np.clip(np.nan_to_num((channels - low) / (high - low)), 0, 1) ** GAMMA
    return Image.fromarray(np.rint(np.dstack([*levels, np.isfinite(channels[0])]) * 255).astype(np.uint8))


def deviations(
    path: Path, calibration: Calibration, band: int, side: int, window: Window | None = None
) -> np.ndarray:
    """One 0-based band of uncertainty.tif in reflectance, NaN where nothing was filled."""
    with open_raster(path) as raster:
        stored = raster.read([band], window, _shape(raster, side, window))[0]
    return np.where(stored > 0, stored * np.float32(calibration.scale), np.nan)


@lru_cache(256)
def deviation_ramp(path: Path, calibration: Calibration, band: int) -> Ramp:
    values = deviations(path, calibration, band, STRETCH_SIDE)
    return Ramp(VIRIDIS, 0, float(np.nanpercentile(values, 98)) if np.isfinite(values).any() else 0.05)


def _channels(
    path: Path, calibration: Calibration, side: int, view: str, window: Window | None
) -> np.ndarray:
    with open_raster(path) as raster:
        bands = OneFile(raster)
        order = Colours.of(bands).true if view == TRUE else Colours.of(bands).false
        # Nodata is judged on all the spectral bands, as it is for filling.
        return calibration.reflectance(bands.values(window, _shape(raster, side, window))[order])


def _shape(raster: Raster, side: int, window: Window | None) -> tuple[int, int]:
    return raster.grid.part(window or raster.grid.whole).reduced(side).shape


@lru_cache(256)
def _file_stretch(path: Path, calibration: Calibration, view: str) -> np.ndarray:
    return stretch_of(_channels(path, calibration, STRETCH_SIDE, view, None), view)


def stretch_of(values: np.ndarray, view: str = TRUE) -> np.ndarray:
    """The reflectance shown as black and as white, from the pixels that do not look like cloud."""
    values = values[:, np.isfinite(values[0])]
    if not values.size:
        return np.array([0, 1], np.float32)
    whiteness = values.min(axis=0)
    ground = values[:, whiteness <= np.percentile(whiteness, 1) + CLOUD_REFLECTANCE]
    # One stretch for all three keeps true colour true. Infrared is far brighter, and needs its own.
    low, high = np.percentile(ground, PERCENTILES, axis=None if view == TRUE else 1)
    # Black at the darkest ground would leave no blue in a dry landscape.
    return np.array([np.minimum(low, low / 2), np.where(high > low, high, low + 1)], np.float32).reshape(
        2, -1, 1, 1
    )

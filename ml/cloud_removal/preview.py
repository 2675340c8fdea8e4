"""Small pictures and arrays of a raster, for pages. Nothing here imports torch."""

import re
from pathlib import Path

import numpy as np
from PIL import Image
from rasterio.io import DatasetReader

from ml.cloud_removal import rasters
from ml.cloud_removal.scenes import spectral_bands
from ml.errors import InputError

COLOUR_NAMES = ({"b04", "b4", "red"}, {"b03", "b3", "green"}, {"b02", "b2", "blue"})
STRETCH_SIDE = 512
PERCENTILES = (1, 99)
# Cloud is white: even its darkest colour is this much reflectance above the scene's darkest.
CLOUD_REFLECTANCE = 0.15
GAMMA = 0.75


def picture(path: Path, longest_side: int, stretch_like: Path | None = None) -> Image.Image:
    """True colour in RGBA, with nodata transparent. Files given one `stretch_like` share its contrast."""
    low, high = stretch(stretch_like or path)
    with rasters.open_raster(path) as dataset:
        values = _colours(dataset, longest_side)
    levels = np.clip(np.nan_to_num((values - low) / (high - low)), 0, 1) ** GAMMA
    channels = np.dstack([*levels, np.isfinite(values[0])])
    return Image.fromarray(np.rint(channels * 255).astype(np.uint8))


def band_values(path: Path, band: int, longest_side: int) -> np.ndarray:
    """Stored values of a 0-based band: float32 (rows, columns) with NaN for nodata, sized as `picture`."""
    with rasters.open_raster(path) as dataset:
        if not 0 <= band < dataset.count:
            raise InputError(f"{rasters.name_of(dataset)} has no band {band + 1}: it has {dataset.count}.")
        return _reduced(dataset, [band], longest_side)[0]


def stretch(path: Path) -> tuple[float, float]:
    """The stored values shown as black and white: percentiles of the pixels that do not look like cloud."""
    with rasters.open_raster(path) as dataset:
        values = _colours(dataset, STRETCH_SIDE)
        eight_bit = dataset.dtypes[0] == "uint8"
    values = values[:, np.isfinite(values[0])]
    if not values.size:
        return 0.0, 1.0
    low, high = np.percentile(values if eight_bit else _without_cloud(values), PERCENTILES).tolist()
    return low, high if high > low else low + 1


def colour_bands(dataset: DatasetReader) -> list[int]:
    """0-based red, green and blue: by description, else by colour tag, else by position."""
    for labels in (dataset.descriptions, [colour.name for colour in dataset.colorinterp]):
        words = [set(re.findall("[a-z0-9]+", (label or "").lower())) for label in labels]
        matches = [
            [n for n, found in enumerate(words) if found & names and "edge" not in found]
            for names in COLOUR_NAMES
        ]
        if all(matches):
            return [bands[0] for bands in matches]
    bands = spectral_bands(dataset)
    # Twelve or thirteen bands are a whole Sentinel-2 product, which starts at B01.
    order = {1: (0, 0, 0), 2: (0, 0, 0), 3: (0, 1, 2), 12: (3, 2, 1), 13: (3, 2, 1)}.get(
        len(bands), (2, 1, 0)
    )
    return [bands[position] for position in order]


def _without_cloud(values: np.ndarray) -> np.ndarray:
    # Files rarely state their scale, but reflectance is stored either as it is or times 10,000.
    unit = 1 if np.median(values) < 10 else 10_000
    whiteness = values.min(axis=0)
    darkest, quartile = np.percentile(whiteness, (1, 25))
    ground = whiteness <= darkest + CLOUD_REFLECTANCE * unit
    # In any other unit the test would reject nearly everything.
    return values[:, ground if ground.mean() > 0.05 else whiteness <= quartile]


def _colours(dataset: DatasetReader, longest_side: int) -> np.ndarray:
    return _reduced(dataset, colour_bands(dataset), longest_side)


def _reduced(dataset: DatasetReader, bands: list[int], longest_side: int) -> np.ndarray:
    # Nodata is judged on all the spectral bands, as it is for filling.
    judged = sorted({*spectral_bands(dataset), *bands})
    values = rasters.read_values(dataset, judged, shape=rasters.reduced_shape(dataset, longest_side))
    return values[[judged.index(band) for band in bands]]

"""Cloud masks: Sentinel-2's scene classification (SCL), Fmask and plain ones."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.io import DatasetReader
from rasterio.windows import Window
from scipy import ndimage

from ml.cloud_removal import rasters
from ml.cloud_removal.grids import Grid
from ml.errors import InputError

BUFFER_METRES = 60
MAX_BUFFER_PIXELS = 30
SCL_CLOUD = (3, 8, 9, 10)  # shadow, probable cloud, cloud, cirrus
SCL_GROUND = (2, 4, 5, 6, 7, 11)  # dark, vegetation, bare, water, unclassified, snow
FMASK_CLOUD_BITS = 0b1110  # cloud, next to cloud, shadow
FMASK_FILL = 255

# From stored values to (cloud, which gets a buffer; other unusable pixels, which do not).
Decoder = Callable[[np.ma.MaskedArray], tuple[np.ndarray, np.ndarray]]


def decode_plain(stored: np.ma.MaskedArray) -> tuple[np.ndarray, np.ndarray]:
    # The nodata tag is ignored: masks often inherit nodata=0 from their scene.
    return np.zeros(stored.shape, bool), stored.data != 0


def decode_scl(stored: np.ma.MaskedArray) -> tuple[np.ndarray, np.ndarray]:
    return np.isin(stored.data, SCL_CLOUD), ~np.isin(stored.data, SCL_GROUND)


def decode_fmask(stored: np.ma.MaskedArray) -> tuple[np.ndarray, np.ndarray]:
    known = np.isin(stored.filled(0), range(FMASK_FILL)) & ~np.ma.getmaskarray(stored)
    flags = np.where(known, stored.data, 0).astype(np.uint8)
    return flags & FMASK_CLOUD_BITS != 0, ~known


DECODERS: dict[str, Decoder] = {"scl": decode_scl, "fmask": decode_fmask}


@dataclass(frozen=True)
class Mask:
    dataset: DatasetReader
    band: int
    decode: Decoder

    def read(self, window: Window) -> np.ndarray:
        """Float32 (1, rows, columns) on the mask's own grid: 0 where the ground is seen, else 1."""
        grid = Grid.of(self.dataset)
        radius = buffer_pixels(grid)
        # Cloud just outside the window throws its buffer inside.
        outer = grid.padded(window, radius)
        cloud, unusable = self.decode(rasters.read(self.dataset, [self.band], outer)[0])
        if cloud.any():
            unusable |= ndimage.distance_transform_edt(~cloud) <= radius
        inner = Window(
            window.col_off - outer.col_off, window.row_off - outer.row_off, window.width, window.height
        )
        return unusable[np.newaxis, *inner.toslices()].astype(np.float32)


def buffer_pixels(grid: Grid) -> int:
    metres = grid.pixel_metres or BUFFER_METRES
    return min(MAX_BUFFER_PIXELS, math.ceil(BUFFER_METRES / metres))


def decoder_named(text: str | None) -> Decoder | None:
    """The decoder that a band description or a file name asks for, as a word of its own."""
    words = re.findall("[a-z]+", (text or "").lower())
    return next((DECODERS[word] for word in words if word in DECODERS), None)


def mask_bands(dataset: DatasetReader) -> list[Mask]:
    """The bands described as SCL or Fmask."""
    decoders = map(decoder_named, dataset.descriptions)
    return [Mask(dataset, band, decode) for band, decode in enumerate(decoders) if decode]


def mask_in(dataset: DatasetReader) -> Mask:
    """The mask in a file that was given as one."""
    if described := mask_bands(dataset):
        return described[0]
    name = rasters.name_of(dataset)
    if dataset.count > 1:
        raise InputError(
            f"{name} has {dataset.count} bands, so it is not a mask. "
            "Give a one-band file, or describe the mask's band as SCL or Fmask."
        )
    named = decoder_named(Path(name).stem)
    return Mask(dataset, 0, named if named and not _is_yes_or_no(dataset) else decode_plain)


def _is_yes_or_no(dataset: DatasetReader) -> bool:
    """A mask made from SCL or Fmask often keeps the word in its name, but not the codes."""
    stored = rasters.read(dataset, [0], shape=rasters.reduced_shape(dataset, 2048)).data
    return bool(np.isin(stored, (0, 1, 255)).all())

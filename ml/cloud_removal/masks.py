"""Cloud masks: Sentinel-2's scene classification (SCL), Fmask and plain ones."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.windows import Window
from scipy import ndimage

from ml.cloud_removal.grids import Grid, Layer, within_window
from ml.cloud_removal.rasters import Raster
from ml.errors import InputError

BUFFER_METRES = 60
MAX_BUFFER_PIXELS = 30
SCL_CLOUD = (3, 8, 9, 10)  # shadow, probable cloud, cloud, cirrus
SCL_GROUND = (2, 4, 5, 6, 7, 11)  # dark, vegetation, bare, water, unclassified, snow
FMASK_CLOUD_BITS = 0b1110  # cloud, next to cloud, shadow
FMASK_FILL = 255
PLAIN = "plain"


# Each goes from stored values to (cloud, which gets a buffer; other unusable pixels, which do not).
def decode_plain(stored: np.ndarray, nodata: float | None) -> tuple[np.ndarray, np.ndarray]:
    # The nodata tag is ignored: masks often inherit nodata=0 from their scene.
    return np.zeros(stored.shape, bool), stored != 0


def decode_scl(stored: np.ndarray, nodata: float | None) -> tuple[np.ndarray, np.ndarray]:
    return np.isin(stored, SCL_CLOUD), ~np.isin(stored, SCL_GROUND)


def decode_fmask(stored: np.ndarray, nodata: float | None) -> tuple[np.ndarray, np.ndarray]:
    known = np.isin(stored, range(FMASK_FILL)) & (stored != nodata)
    flags = np.where(known, stored, 0).astype(np.uint8)
    return flags & FMASK_CLOUD_BITS != 0, ~known


DECODERS = {PLAIN: decode_plain, "SCL": decode_scl, "Fmask": decode_fmask}
KINDS = {"scl": "SCL", "fmask": "Fmask"}


@dataclass(frozen=True)
class Mask:
    raster: Raster
    band: int
    kind: str

    def read(self, window: Window) -> np.ndarray:
        """Float32 (1, rows, columns) on the mask's own grid: 0 where the ground is seen, else 1."""
        radius = buffer_pixels(self.raster.grid)
        # Cloud just outside the window throws its buffer inside.
        outer = self.raster.grid.padded(window, radius)
        cloud, unusable = self._decode(self.raster.read([self.band], outer))
        if cloud.any():
            unusable |= ndimage.distance_transform_edt(~cloud[0]) <= radius
        return unusable[:, *within_window(window, outer).toslices()].astype(np.float32)

    def glance(self, longest_side: int) -> Layer:
        """The whole mask reduced, without its buffer."""
        grid = self.raster.grid.reduced(longest_side)
        cloud, unusable = self._decode(self.raster.read([self.band], shape=grid.shape))
        return Layer.of(grid, (cloud | unusable).astype(np.float32))

    def _decode(self, stored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return DECODERS[self.kind](stored, self.raster.dataset.nodata)


def buffer_pixels(grid: Grid) -> int:
    metres = grid.pixel_metres or BUFFER_METRES
    return min(MAX_BUFFER_PIXELS, math.ceil(BUFFER_METRES / metres))


def kind_named(text: str | None) -> str | None:
    """The kind that a band description or a file name asks for, as a word of its own."""
    return next((KINDS[word] for word in re.findall("[a-z]+", (text or "").lower()) if word in KINDS), None)


def mask_bands(raster: Raster) -> list[Mask]:
    """The bands described as SCL or Fmask."""
    return [
        Mask(raster, band, kind)
        for band, kind in enumerate(map(kind_named, raster.dataset.descriptions))
        if kind
    ]


def own_mask(raster: Raster) -> Mask | None:
    return next(iter(mask_bands(raster)), None)


def mask_in(raster: Raster) -> Mask:
    """The mask in a file that was given as one."""
    if described := own_mask(raster):
        return described
    if raster.dataset.count > 1:
        raise InputError(
            f"{raster.name} has {raster.dataset.count} bands, so it is not a mask. "
            "Give a one-band file, or describe the mask's band as SCL or Fmask."
        )
    named = kind_named(Path(raster.name).stem)
    return Mask(raster, 0, named if named and not _is_yes_or_no(raster) else PLAIN)


def _is_yes_or_no(raster: Raster) -> bool:
    """A mask made from SCL or Fmask often keeps the word in its name, but not the codes."""
    return bool(np.isin(raster.read([0], shape=raster.grid.reduced(2048).shape), (0, 1, 255)).all())

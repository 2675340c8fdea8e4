"""From a scene's stored numbers to reflectance."""

from dataclasses import dataclass, replace

import numpy as np

from ml.errors import InputError

SENTINEL_SCALE = 1e-4
SENTINEL_OFFSET = -1000
DARK_PERCENTILE = 1
# Atmospheric correction can take dark water a little below zero, but not a hundredth of a scene this far.
IMPOSSIBLE_REFLECTANCE = -0.03
# With the offset, even black is 1000. Without it, little but snow and sand has nothing darker.
DARKEST_WITH_OFFSET = 900
GUESSED = "guessed from the pixels"
GIVEN = "set by hand"


@dataclass(frozen=True)
class Calibration:
    """Reflectance is (stored + offset) × scale."""

    scale: float
    offset: float
    source: str = GIVEN

    def __post_init__(self) -> None:
        if not (self.scale > 0 and np.isfinite(self.scale + self.offset)):
            raise InputError("The scale must be a number above 0, and the offset a number.")

    def reflectance(self, stored: np.ndarray) -> np.ndarray:
        return (stored + np.float32(self.offset)) * np.float32(self.scale)


def settle(claimed: Calibration | None, sample: np.ndarray, dtype: str) -> Calibration:
    """Check what the metadata claims against `sample` (bands, pixels), or else guess from it."""
    if not sample.size:
        return claimed or Calibration(1, 0, GUESSED)
    dark = float(np.percentile(sample, DARK_PERCENTILE, axis=1).min())
    is_reflectance = dtype.startswith("float") and np.median(sample) < 10
    if claimed is None or (is_reflectance and claimed.scale < 0.01):
        if is_reflectance or dtype == "uint8":
            return Calibration(1 if is_reflectance else 1 / 255, 0, GUESSED)
        return Calibration(SENTINEL_SCALE, SENTINEL_OFFSET if dark >= DARKEST_WITH_OFFSET else 0, GUESSED)
    if claimed.offset < 0 and (dark + claimed.offset) * claimed.scale < IMPOSSIBLE_REFLECTANCE:
        return replace(claimed, offset=0, source=f"dark pixels, against {claimed.source}")
    return claimed

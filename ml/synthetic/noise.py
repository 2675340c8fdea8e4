"""Tileable noise, and the pixel arithmetic that the pictures share. Pictures are (3, H, W) floats, 0 to 1."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import fft


def fractal(rng: np.random.Generator, size: int, feature: float, slope: float = 1.8) -> np.ndarray:
    """Square noise of mean 0 and variance 1, with blobs about `feature` pixels apart.

    Finer detail fades as frequency ** -slope, so a steeper slope is smoother.
    """
    frequency = feature * np.hypot(fft.fftfreq(size)[:, None], fft.rfftfreq(size)).astype(np.float32)
    spectrum = fft.rfft2(rng.standard_normal((size, size), dtype=np.float32))
    field = fft.irfft2(spectrum * frequency / (1 + frequency**2) ** ((slope + 1) / 2), (size, size))
    return field / field.std()


def billows(rng: np.random.Generator, size: int, feature: float) -> np.ndarray:
    """Like `fractal`, but round lumps parted by creases, as on a convective cloud."""
    field = np.sum([np.abs(fractal(rng, size, feature / 2**n, 6)) * 0.55**n for n in range(4)], axis=0)
    return (field - field.mean()) / field.std()


def sample(texture: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The nearest texels of a repeating square texture whose side is a power of two."""
    side = len(texture)
    return texture.take((y.astype(np.int32) & side - 1) * side + (x.astype(np.int32) & side - 1))


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """A smooth step from exactly 0 at `low` to exactly 1 at `high`."""
    step = np.clip((values - low) / (high - low), 0, 1)
    return step * step * (3 - 2 * step)


def colour(*bands: float) -> np.ndarray:
    """A value for each band, shaped to broadcast over a picture."""
    return np.array(bands, dtype=np.float32)[:, None, None]


def mix(start: np.ndarray, stop: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    return start + (stop - start) * share


def save_jpeg(picture: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    bands = np.clip(picture * 255, 0, 255).astype(np.uint8)
    Image.merge("RGB", [Image.fromarray(band) for band in bands]).save(path, quality=90)

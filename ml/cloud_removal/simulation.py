"""Simulated cloud, which hides clear pixels so that a fill can be compared with the truth."""

import math

import numpy as np
from PIL import Image
from scipy import ndimage

SHARE = 0.25
# Noise is smoothed on a grid this much finer than the cloud, then enlarged.
COARSE_SIGMA = 3


def cloud_field(shape: tuple[int, ...], size: float, random: np.random.Generator) -> np.ndarray:
    """Smooth noise (rows, columns), high where there is cloud. `size` is its Gaussian's sigma in pixels."""
    step = max(1, size / COARSE_SIGMA)
    noise = random.standard_normal([math.ceil(side / step) for side in shape], np.float32)
    coarse = Image.fromarray(ndimage.gaussian_filter(noise, size / step, mode="wrap"))
    return np.asarray(coarse.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))


def simulated_cloud(
    clear: np.ndarray, size: float, random: np.random.Generator, share: float = SHARE
) -> np.ndarray:
    """Boolean (rows, columns): cloud-shaped holes over `share` of the `clear` pixels."""
    field = cloud_field(clear.shape, size, random)
    return clear & (field > np.quantile(field[clear], 1 - share))


def size_like(gaps: np.ndarray) -> float:
    """The `size` whose cloud is about as deep as `gaps`, as far as the picture has room for it."""
    depth = ndimage.distance_transform_edt(gaps)[gaps].mean() if gaps.any() else math.inf
    return max(1, min(1.1 * depth, math.sqrt(gaps.size) / 8))

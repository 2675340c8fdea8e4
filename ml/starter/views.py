"""The synthetic views that are made of each training photo.

The photos show sandy ground only in storms, so a model of them alone takes any desert for one.
"""

import numpy as np
from PIL import Image

from ml.images import squeezed
from ml.monitoring.sight import masked
from ml.training.pixels import through_another_camera

PALE_SAND, RED_SAND = np.array([0.88, 0.78, 0.6]), np.array([0.76, 0.52, 0.32])


def views_of(pixels: np.ndarray, is_storm: bool, sky: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The photo, three views of its own class, and last a desert in clear air."""
    left, top = random.uniform(0, 60, 2)
    box = (left, top, left + random.uniform(20, 40), top + random.uniform(20, 40))
    # Storms get a seam too, or the seam itself would come to mean clear air.
    seamed = _joined(pixels, pixels[:, ::-1] * random.uniform(0.7, 1.2), random.uniform(0.35, 0.7))
    desert = _under_clear_sky(pixels, sky, random) if is_storm else _on_sand(pixels, random)
    changed = [pixels, squeezed(masked(Image.fromarray(pixels), [box]), len(pixels)), seamed, desert]
    return np.stack([pixels, *(through_another_camera(one, random) for one in changed)])


def _on_sand(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A picture without a storm, with its lower part in the colours of sand."""
    grey = pixels.mean(axis=2, keepdims=True) / 255
    horizon = random.uniform(0.35, 0.7)
    ground = grey[int(horizon * len(grey)) :]
    relief = 1 + (grey - ground.mean()) / (ground.std() + 0.03) * random.uniform(0.1, 0.25)
    sand = PALE_SAND + (RED_SAND - PALE_SAND) * random.random()
    return _joined(pixels, relief * sand * random.uniform(0.75, 1.05) * 255, horizon)


def _under_clear_sky(storm: np.ndarray, sky: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A storm's foreground, with its haze taken out, below the top of a picture without a storm."""
    horizon, side = random.uniform(0.35, 0.6), len(storm)
    rows = np.interp(np.arange(side), (horizon * side, side - 1), (0.62 * side, side - 1)).round().astype(int)
    ground = storm[rows].astype(float)
    mean = ground[int(horizon * side) :].mean(axis=(0, 1))
    spread = ground[int(horizon * side) :].std(axis=(0, 1)).mean()
    cleared = mean + (ground - mean) * np.clip(random.uniform(35, 55) / (spread + 1), 1, 3)
    return _joined(sky, cleared * np.clip(random.uniform(130, 180) / (mean.mean() + 1), 0.8, 1.6), horizon)


def _joined(above: np.ndarray, below: np.ndarray, horizon: float) -> np.ndarray:
    share = ((np.linspace(0, 1, len(above)) - horizon) * 50).clip(0, 1)[:, None, None]
    return (above * (1 - share) + below * share).clip(0, 255).astype(np.uint8)

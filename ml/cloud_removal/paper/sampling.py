"""Random training pixels, drawn as the tiles go by."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ml.cloud_removal.stack import Tile, columns
from ml.cloud_removal.survey import contains

SHARE, FEWEST, MOST = 0.01, 100, 1000


@dataclass(frozen=True)
class Sample:
    """`inputs` is (pixels, features) and `outputs` (pixels, bands); `keys` are the pixels' random draws."""

    keys: np.ndarray
    inputs: np.ndarray
    outputs: np.ndarray

    def merged(self, other: Sample, size: int) -> Sample:
        keys = np.concatenate([self.keys, other.keys])
        keep = _smallest(keys, size)
        inputs, outputs = np.vstack([self.inputs, other.inputs]), np.vstack([self.outputs, other.outputs])
        return Sample(keys[keep], inputs[keep], outputs[keep])


def sample_size(clear_pixels: int) -> int:
    return min(clear_pixels, MOST, max(FEWEST, int(clear_pixels * SHARE)))


def draw_samples(tiles: Iterable[Tile], fits: Sequence[int], size: int, seed: int) -> list[Sample]:
    """For each pattern, up to `size` of the pixels that are clear in the target and in its references.

    Keeping the pixels with the smallest random keys gives a uniform sample in fixed memory.
    """
    random = np.random.default_rng(seed)
    samples: dict[int, Sample] = {}
    for tile in tiles:
        clear, patterns = tile.clear.ravel(), tile.patterns.ravel()
        keys = random.random(clear.size)
        for pattern in fits:
            candidates = np.flatnonzero(clear & contains(patterns, pattern))
            pixels = candidates[_smallest(keys[candidates], size)]
            drawn = Sample(keys[pixels], tile.keeping(pattern).inputs(pixels), columns([tile.target], pixels))
            samples[pattern] = samples[pattern].merged(drawn, size) if pattern in samples else drawn
    return [samples[pattern] for pattern in fits]


def _smallest(keys: np.ndarray, size: int) -> np.ndarray:
    return np.argpartition(keys, size)[:size] if len(keys) > size else np.arange(len(keys))

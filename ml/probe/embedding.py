"""Pictures to the probe's vectors. The only part of this package that needs torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ml.device import best_device
from ml.networks.base import build_network
from ml.networks.catalog import PROBE_RECIPE
from ml.training.data import encode, read_pixels
from ml.training.examples import Example


class Embedder:
    def __init__(self, weights_folder: Path | None = None) -> None:
        self.network = build_network("probe", 2, PROBE_RECIPE.options, best_device()).eval()
        self.network.load_pretrained(weights_folder)

    def __call__(self, paths: Sequence[Path]) -> np.ndarray:
        """Float32 unit vectors, of shape (paths, 768)."""
        pixels = read_pixels([Example(path) for path in paths], PROBE_RECIPE.resize)
        return encode(self.network, PROBE_RECIPE, pixels).numpy()

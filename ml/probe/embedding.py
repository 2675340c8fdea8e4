"""Pictures to the probe's vectors. The only part of this package that needs torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ml.device import best_device
from ml.networks.base import build_network
from ml.networks.catalog import PROBE_RECIPE
from ml.training.data import to_images
from ml.training.examples import Example
from ml.training.pixels import read_centre


class Embedder:
    def __init__(self, weights_folder: Path | None = None) -> None:
        self.network = build_network("probe", 2, PROBE_RECIPE.options, best_device()).eval()
        self.network.load_pretrained(weights_folder)

    @torch.no_grad()
    def __call__(self, paths: Sequence[Path]) -> np.ndarray:
        """Float32 unit vectors, of shape (paths, 768)."""
        pixels = np.stack([read_centre(Example(path), PROBE_RECIPE) for path in paths])
        return self.network.encode(to_images(pixels)).visual.cpu().numpy()

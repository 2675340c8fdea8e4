"""Pictures decoded once into a file-backed array, and served in batches."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ml.errors import InputError
from ml.images import square_pixels
from ml.networks.base import Network
from ml.networks.catalog import Recipe
from ml.progress import Progress, Step
from ml.training.examples import Example

INFERENCE_BATCH = 8


def read_pixels(examples: Sequence[Example], side: int) -> Tensor:
    """Uint8 of shape (examples, side, side, 3)."""
    pictures = []
    for example in examples:
        try:
            pictures.append(square_pixels(example.path, side))
        except InputError as error:
            raise InputError(f"{example.path}: {error}") from None
    return torch.from_numpy(np.stack(pictures))


def centre_crop(pixels: Tensor, crop: int) -> Tensor:
    margin = (pixels.shape[1] - crop) // 2
    return pixels[:, margin : margin + crop, margin : margin + crop]


@torch.no_grad()
def encode(network: Network, recipe: Recipe, pixels: Tensor) -> Tensor:
    return network.encode_pixels(centre_crop(pixels, recipe.crop)).visual.cpu()


def augment(pixels: Tensor, crop: int, flip: bool) -> Tensor:
    """A random crop of each picture, mirrored half of the time if `flip` is set."""
    corners = torch.randint(pixels.shape[1] - crop + 1, (len(pixels), 2)).tolist()
    crops = [
        one[top : top + crop, left : left + crop] for one, (top, left) in zip(pixels, corners, strict=True)
    ]
    return torch.stack([one.flip(1) if flip and torch.rand(()) < 0.5 else one for one in crops])


class TrainingData:
    """Pixels, or their encodings if the recipe freezes the encoder, with weather and class numbers."""

    def __init__(self, network: Network, recipe: Recipe, weather: np.ndarray, targets: Sequence[int]) -> None:
        device = next(network.parameters()).device
        self.network, self.recipe = network, recipe
        self.weather = torch.from_numpy(weather).to(device)
        self.targets = torch.tensor(targets, device=device)

    def load(self, examples: Sequence[Example], scratch: Path, progress: Progress) -> None:
        self.network.eval()
        for start in range(0, len(examples), INFERENCE_BATCH):
            progress(Step(start / len(examples), f"Reading images: {start:,} of {len(examples):,}"))
            batch = self._read(examples[start : start + INFERENCE_BATCH])
            if start == 0:
                self.rows = _file_backed_like(batch.numpy(), len(examples), scratch)
            self.rows[start : start + len(batch)] = batch

    def _read(self, examples: Sequence[Example]) -> Tensor:
        if not self.recipe.frozen_encoder:
            return read_pixels(examples, self.recipe.resize)
        known = [example.encoding for example in examples if example.encoding is not None]
        if len(known) == len(examples):
            return torch.from_numpy(np.stack(known))
        return encode(self.network, self.recipe, read_pixels(examples, self.recipe.resize))

    def visual(self, indices: Tensor) -> Tensor:
        """The encodings of these examples, augmented if the network is in training mode."""
        rows, recipe = self.rows[indices], self.recipe
        if recipe.frozen_encoder:
            return rows.to(self.weather.device)
        pixels = (
            augment(rows, recipe.crop, recipe.flip)
            if self.network.training
            else centre_crop(rows, recipe.crop)
        )
        return self.network.encode_pixels(pixels).visual


def _file_backed_like(batch: np.ndarray, length: int, scratch: Path) -> Tensor:
    # The mapping outlives the nameless file, so even a killed run leaves nothing behind.
    with tempfile.TemporaryFile(dir=scratch) as file:
        return torch.from_numpy(np.memmap(file, batch.dtype, "w+", shape=(length, *batch.shape[1:])))

"""Pictures decoded once into a file-backed array, and served in batches."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ml.device import best_device, mixed_precision
from ml.machine import cores
from ml.networks.base import FrozenParts, Network, as_images
from ml.networks.catalog import Recipe
from ml.progress import Progress, Step
from ml.streams import ahead
from ml.training.cache import STORED_AS, EncodingCache
from ml.training.examples import Example
from ml.training.pixels import augment, centre_crop, read_centre, read_pixels
from ml.training.weather import WeatherRanges, scale_weather

BATCH = 16


def to_images(pixels: np.ndarray) -> Tensor:
    return as_images(torch.from_numpy(pixels).to(best_device()))


def named_parts(network: Network, recipe: Recipe) -> FrozenParts:
    return {f"{name} {recipe.resize} {recipe.crop}": part for name, part in network.frozen_parts().items()}


class Lookup(NamedTuple):
    """What the cache held of a batch, by part of the network, and the parts that must still see it."""

    batch: Sequence[Example]
    found: dict[str, list[np.ndarray | None]]
    missing: list[str]


class TrainingData:
    """Pixels, or their encodings if the recipe freezes the encoder, with their weather."""

    def __init__(
        self, network: Network, recipe: Recipe, examples: Sequence[Example], ranges: WeatherRanges
    ) -> None:
        self.network, self.recipe, self.examples = network, recipe, examples
        self.weather = torch.from_numpy(scale_weather([one.weather for one in examples], ranges))

    def load(self, cache: EncodingCache, scratch: Path, progress: Progress) -> None:
        self.network.eval()
        total = len(self.examples)
        for done, row in enumerate(self._encodings(cache) if self.recipe.frozen_encoder else self._pixels()):
            if done == 0:
                self.rows = _file_backed_like(row, total, scratch)
            self.rows[done] = row
            if done % BATCH == 0:
                progress(Step(done / total, f"Reading images: {done:,} of {total:,}"))

    def _pixels(self) -> Iterator[np.ndarray]:
        return ahead(lambda one: read_pixels(one, self.recipe.resize), self.examples, cores())

    def _encodings(self, cache: EncodingCache) -> Iterator[np.ndarray]:
        parts = named_parts(self.network, self.recipe)

        def look_up(batch: Sequence[Example]) -> Lookup:
            found = {name: [cache.get(name, one) for one in batch] for name in parts}
            wanted = [row for row, one in enumerate(batch) if one.encoding is None]
            return Lookup(
                batch, found, [name for name in parts if any(found[name][row] is None for row in wanted)]
            )

        def read(lookup: Lookup) -> tuple[Lookup, list[np.ndarray]]:
            return lookup, [read_centre(one, self.recipe) for one in lookup.batch if lookup.missing]

        for (batch, found, missing), pixels in ahead(
            read, map(look_up, batched(self.examples, BATCH)), cores()
        ):
            for name in missing:
                with torch.no_grad(), mixed_precision():
                    vectors = parts[name](to_images(np.stack(pixels))).float().cpu().numpy()
                cache.put(name, batch, vectors)
                found[name] = list(vectors)
            for row, one in enumerate(batch):
                known = [found[name][row] for name in parts] if one.encoding is None else [one.encoding]
                yield np.concatenate(known, dtype=STORED_AS)  # type: ignore[arg-type]

    def fetch(self, rows: Tensor, seed: Sequence[int] | None = None) -> Tensor:
        """What `visual` takes, augmented if there is a `seed`. Threads may call it."""
        stored = self.rows[rows.numpy()]
        if not self.recipe.frozen_encoder and seed is None:
            stored = np.ascontiguousarray(centre_crop(stored, self.recipe.crop))
        elif not self.recipe.frozen_encoder:
            random = np.random.default_rng(seed)
            stored = np.stack([augment(one, self.recipe, random) for one in stored])
        return (
            torch.from_numpy(stored).pin_memory() if torch.cuda.is_available() else torch.from_numpy(stored)
        )

    def visual(self, fetched: Tensor) -> Tensor:
        """Only the encoder runs in 16 bits: MMFN's weather features are too small for them."""
        fetched = fetched.to(best_device(), non_blocking=True)
        if self.recipe.frozen_encoder:
            return fetched.float()
        with mixed_precision():
            return self.network.encode(as_images(fetched)).visual.float()


def _file_backed_like(row: np.ndarray, length: int, scratch: Path) -> np.ndarray:
    # The mapping outlives the nameless file, so even a killed run leaves nothing behind.
    with tempfile.TemporaryFile(dir=scratch) as file:
        # Now, or a full disk would later end the process with SIGBUS and no message.
        os.posix_fallocate(file.fileno(), 0, max(1, length * row.nbytes))
        return np.asarray(np.memmap(file, row.dtype, "w+", shape=(length, *row.shape)))

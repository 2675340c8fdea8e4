"""A target and its references on one grid, read a tile at a time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ml.cloud_removal.patterns import members
from ml.cloud_removal.scenes import Scene, SceneReader, open_scene
from ml.progress import Progress, Step


@dataclass(frozen=True)
class Tile:
    """Arrays are (bands, pixels), in row order, with NaN wherever the scene is not clear."""

    window: Window
    target: np.ndarray
    references: Sequence[np.ndarray]

    @property
    def clear(self) -> np.ndarray:
        return np.isfinite(self.target[0])

    @property
    def patterns(self) -> np.ndarray:
        """The references that are clear at each pixel, as bits."""
        bits = [
            np.isfinite(values).all(axis=0).astype(np.int64) << n for n, values in enumerate(self.references)
        ]
        return np.bitwise_or.reduce(bits)

    def inputs(self, pattern: int, pixels: np.ndarray) -> np.ndarray:
        """(pixels, features): every band of every reference in `pattern`."""
        return np.concatenate([self.references[n][:, pixels] for n in members(pattern)]).T


class Stack:
    def __init__(self, target: SceneReader, references: Sequence[SceneReader]) -> None:
        self.target = target
        self.reference_names = [reference.name for reference in references]
        self.layers = [reference.on(target) for reference in references]

    def tiles(self, stage: str, progress: Progress) -> Iterator[Tile]:
        windows = self.target.grid.tiles()
        for done, window in enumerate(windows):
            progress(Step(done / len(windows), stage))
            arrays = [self.target.clear_values(window), *(layer.read(window) for layer in self.layers)]
            target, *references = (values.reshape(len(values), -1) for values in arrays)
            yield Tile(window, target, references)


@contextmanager
def open_stack(target: Scene, references: Sequence[Scene]) -> Iterator[Stack]:
    with ExitStack() as files:
        first, *others = [files.enter_context(open_scene(scene)) for scene in (target, *references)]
        yield Stack(first, others)

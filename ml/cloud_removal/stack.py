"""A target and its references on one grid, read a window at a time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from rasterio.windows import Window

from ml.cloud_removal.scenes import Scene, SceneReader, open_scene

MAX_REFERENCES = 32


@dataclass(frozen=True)
class Tile:
    """Pictures are float32 (bands, rows, columns), with NaN wherever the scene is not clear."""

    target: np.ndarray
    references: Sequence[np.ndarray]

    @property
    def shape(self) -> tuple[int, int]:
        return self.target.shape[1:]

    @property
    def band_counts(self) -> list[int]:
        return [len(one) for one in (self.target, *self.references)]

    @cached_property
    def clear(self) -> np.ndarray:
        return clear_in(self.target)

    @cached_property
    def patterns(self) -> np.ndarray:
        return patterns_of(self.references)

    def keeping(self, pattern: int) -> Tile:
        return Tile(self.target, [self.references[number] for number in members(pattern)])

    def inputs(self, pixels: np.ndarray) -> np.ndarray:
        """(pixels, features): every band of every reference."""
        return columns(self.references, pixels)

    def hiding(self, holes: np.ndarray) -> Tile:
        return Tile(np.where(holes, np.float32(np.nan), self.target), self.references)

    def read(self, window: Window) -> Tile:
        target, *references = (one[:, *window.toslices()] for one in (self.target, *self.references))
        return Tile(target, references)


class Source(Protocol):
    """A Stack reads from files, and a Tile from memory."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def band_counts(self) -> list[int]:
        """The target's, then each reference's."""

    def read(self, window: Window) -> Tile: ...


class Stack:
    def __init__(self, target: SceneReader, references: Sequence[SceneReader]) -> None:
        self.target, self.references = target, references
        self.layers = [reference.on(target) for reference in references]
        self.shape = target.grid.shape
        self.band_counts = [len(one.bands.spectral) for one in (target, *references)]

    def read(self, window: Window) -> Tile:
        return Tile(self.target.clear_values(window), [layer.read(window) for layer in self.layers])


@contextmanager
def open_stack(target: Scene, references: Sequence[Scene]) -> Iterator[Stack]:
    with ExitStack() as files:
        first, *others = [files.enter_context(open_scene(scene)) for scene in (target, *references)]
        yield Stack(first, others)


def clear_in(picture: np.ndarray) -> np.ndarray:
    return np.isfinite(picture[0])


def patterns_of(references: Sequence[np.ndarray]) -> np.ndarray:
    """The references that are clear at each pixel, as the bits of an integer."""
    return np.bitwise_or.reduce([clear_in(one).astype(np.int64) << n for n, one in enumerate(references)])


def members(pattern: int) -> list[int]:
    return [reference for reference in range(pattern.bit_length()) if pattern >> reference & 1]


def columns(pictures: Sequence[np.ndarray], pixels: np.ndarray) -> np.ndarray:
    """(pixels, bands of all the pictures), for pixels counted in row order."""
    return np.concatenate([one.reshape(len(one), -1).take(pixels, axis=1) for one in pictures]).T

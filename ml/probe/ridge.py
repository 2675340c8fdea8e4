"""Kernel ridge regression onto classes, which has a closed form and so refits in about a second.

Vectors are float32 of length one, in rows. Targets are class numbers.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors.numpy import load, save

# Like the other constants of this package, chosen by cross-validation on training photos.
WIDTH = 0.5


def kernel(first: np.ndarray, second: np.ndarray, sharpness: float) -> np.ndarray:
    return np.exp((first @ second.T - 1) * np.float32(2 * sharpness))


def sharpness_for(vectors: np.ndarray) -> float:
    """One camera's frames lie far closer together than photos from everywhere."""
    return WIDTH / max(float(vectors.var(axis=0).sum()), 1e-3)


@dataclass(frozen=True)
class Head:
    centres: np.ndarray  # (centres, length)
    sharpness: np.ndarray  # a scalar
    weights: np.ndarray  # (centres, classes)
    prior: np.ndarray  # (classes,)

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """(vectors, classes): near 1 for the likely class, and near 0 for the others."""
        return kernel(vectors, self.centres, float(self.sharpness)) @ self.weights + self.prior

    def to_bytes(self) -> bytes:
        return save(vars(self) | {"centres": self.centres.astype(np.float16)})

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(**{name: array.astype(np.float32) for name, array in load(stored).items()})


class Basis:
    """Features whose inner products are the kernel at the `centres`, and approach it elsewhere (Nyström)."""

    def __init__(self, centres: np.ndarray, sharpness: float) -> None:
        self.centres, self.sharpness = centres, sharpness
        values, directions = np.linalg.eigh(kernel(centres, centres, sharpness).astype(float))
        # Copies of one picture leave directions that hold only rounding errors.
        kept = values > 1e-3
        self.whitening = (directions[:, kept] / np.sqrt(values[kept])).astype(np.float32)

    def expand(self, vectors: np.ndarray) -> np.ndarray:
        return (kernel(vectors, self.centres, self.sharpness) @ self.whitening).astype(float)

    def head(self, weights: np.ndarray, prior: np.ndarray) -> Head:
        """From `weights` on the features."""
        on_centres = (self.whitening @ weights).astype(np.float32)
        return Head(self.centres, np.array(self.sharpness), on_centres, prior.astype(np.float32))


def gram(features: np.ndarray, penalty: float) -> np.ndarray:
    return features.T @ features + penalty * np.eye(features.shape[1])


def margins(scores: np.ndarray) -> np.ndarray:
    """How far each row's best score leads its second."""
    ordered = np.sort(scores, axis=1)
    return ordered[:, -1] - ordered[:, -2]

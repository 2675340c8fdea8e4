"""Kernel ridge regression onto classes, which has a closed form and so refits in about a second.

Vectors are float32 of length one, in rows. Targets are class numbers.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors.numpy import load, save

# Chosen by cross-validation on the training folders of the sky and sandstorm photos.
WIDTH, PENALTY = 0.5, 0.15
# Up to this many labels the fit is exact. Beyond, all count, but only some lend a basis function.
MAX_CENTRES = 1024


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


class Ridge:
    """All of a fit that depends on the labelled vectors but not on their labels."""

    def __init__(self, vectors: np.ndarray, sharpness: float, max_centres: int = MAX_CENTRES) -> None:
        self.sharpness = sharpness
        self.centres = vectors[np.random.default_rng(0).permutation(len(vectors))[:max_centres]]
        values, directions = np.linalg.eigh(kernel(self.centres, self.centres, sharpness).astype(float))
        # Copies of one picture leave directions that hold only rounding errors.
        kept = values > 1e-4
        self.whitening = (directions[:, kept] / np.sqrt(values[kept])).astype(np.float32)
        self.features = self.expand(vectors).astype(float)
        self.inverse = np.linalg.inv(self.features.T @ self.features + PENALTY * np.eye(kept.sum()))

    def expand(self, vectors: np.ndarray) -> np.ndarray:
        """Features whose inner products approach the kernel (Nyström's method)."""
        return kernel(vectors, self.centres, self.sharpness) @ self.whitening

    def fit(self, targets: np.ndarray, class_count: int) -> Head:
        wanted = np.eye(class_count)[targets]
        prior = wanted.mean(axis=0)
        weights = self.whitening @ (self.inverse @ (self.features.T @ (wanted - prior)))
        # A class without a label must never win, however low the others fall.
        prior[prior == 0] = -10
        return Head(
            self.centres, np.array(self.sharpness), weights.astype(np.float32), prior.astype(np.float32)
        )

    def covariance(self, vectors: np.ndarray) -> np.ndarray:
        """What the labels leave unknown about these scores, seeing the fit as a Gaussian process."""
        features = self.expand(vectors)
        known = np.eye(len(self.inverse), dtype=np.float32) - PENALTY * self.inverse.astype(np.float32)
        return kernel(vectors, vectors, self.sharpness) - features @ known @ features.T


def margins(scores: np.ndarray) -> np.ndarray:
    """How far each row's best score leads its second."""
    ordered = np.sort(scores, axis=1)
    return ordered[:, -1] - ordered[:, -2]

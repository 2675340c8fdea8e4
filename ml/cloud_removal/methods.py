"""The table of cloud removal methods. It names their code, so reading it does not import torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

import numpy as np

from ml.errors import InputError
from ml.progress import Progress


class Model(Protocol):
    def predict(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean and standard deviation (pixels, bands) for `inputs` (pixels, features)."""


@dataclass(frozen=True)
class Method:
    """`fitter` is the `module:function` behind `fit`. The rest sizes the training sample."""

    fitter: str
    share: float
    floor: int
    cap: int

    def sample_size(self, clear_pixels: int) -> int:
        return min(clear_pixels, self.cap, max(self.floor, int(clear_pixels * self.share)))

    def fit(
        self, inputs: np.ndarray, outputs: np.ndarray, band_names: Sequence[str], progress: Progress
    ) -> Model:
        """Learn `outputs` (pixels, bands) from `inputs` (pixels, features)."""
        return resolve_name(self.fitter)(inputs, outputs, band_names, progress)


METHODS: Mapping[str, Method] = {
    "paper": Method(
        "ml.cloud_removal.regression:fit_bands",
        share=0.01,
        floor=100,
        cap=1000,
    ),
}
DEFAULT_METHOD = "paper"


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    return METHODS[name]

"""Each pixel's standard deviation, learnt from the errors made on simulated cloud."""

import numpy as np
import torch
from torch.nn import functional

from ml.cloud_removal.local.descent import descend
from ml.cloud_removal.scores import NORMAL_QUANTILE
from ml.device import on_device

FOLDS = 4
HIDDEN = 16
STEPS, STEP_PIXELS, LEARNING_RATE = 80, 384, 0.01
DECAY = 1e-3
MISSED_SHARE = 0.05
# Errors under one cloud are alike, so a few large clouds are a small sample, and need wider intervals.
CAUTION = 7
# How far past the trials a clue is followed, in standard deviations.
REACH = 3


class Spread:
    """Small networks from `clues` (pixels, clues) to the size of `errors` (pixels, bands).

    Each leaves out one of the pixels' `folds`. The errors that it did not see set the intervals' width.
    `coarseness` is the size of the clouds over the side of the ground that they were tried on.
    """

    def __init__(
        self,
        clues: torch.Tensor,
        errors: torch.Tensor,
        folds: np.ndarray,
        coarseness: float,
        random: np.random.Generator,
    ) -> None:
        self.centre, self.scale = clues.mean(dim=0), clues.std(dim=0, correction=0) + 1e-3
        self.limits = clues.amin(dim=0) - REACH * self.scale, clues.amax(dim=0) + REACH * self.scale
        self.typical = errors.abs().mean(dim=0) + 1e-6
        inputs, sizes = self._inputs(clues), errors.abs() / self.typical + 1e-3
        (count, width), bands = inputs.shape, errors.shape[1]
        self.layers = [
            layer.requires_grad_()
            for layer in (
                on_device(random.normal(0, width**-0.5, (FOLDS, width, HIDDEN))),
                clues.new_zeros(FOLDS, HIDDEN, bands),
                clues.new_zeros(FOLDS, width, bands),
            )
        ]
        seen = on_device(folds != np.arange(FOLDS)[:, None])[..., None]

        def loss(rows: np.ndarray) -> torch.Tensor:
            logarithms = self._logarithms(inputs[rows])
            laplace = (logarithms + sizes[rows] * (-logarithms).exp()) * seen[:, rows]
            return laplace.mean() + DECAY * sum(layer.square().sum() for layer in self.layers)

        descend(self.layers, loss, random.integers(count, size=(STEPS, STEP_PIXELS)), LEARNING_RATE)
        unseen = self._logarithms(inputs)[folds, torch.arange(count)].exp()
        self.typical *= (sizes / unseen).quantile(
            1 - MISSED_SHARE / (1 + CAUTION * coarseness), dim=0
        ) / NORMAL_QUANTILE

    def __call__(self, clues: torch.Tensor) -> torch.Tensor:
        return self.typical * self._logarithms(self._inputs(clues)).exp().mean(dim=0)

    def _inputs(self, clues: torch.Tensor) -> torch.Tensor:
        return functional.pad((clues.clamp(*self.limits) - self.centre) / self.scale, (0, 1), value=1)

    def _logarithms(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden, output, direct = self.layers
        return inputs @ direct + torch.relu(inputs @ hidden) @ output

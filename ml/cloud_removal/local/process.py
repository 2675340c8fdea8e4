"""The Gaussian process of what the trend leaves, conditioned at each pixel on its neighbours alone."""

from typing import Any, NamedTuple

import gpytorch
import numpy as np
import torch

from ml.cloud_removal.local.descent import descend

# Variance, range in pixels and range in looks of three parts: the field, its kind of ground, and haze.
START = {"variances": (0.45, 0.2, 0.27), "ranges": (40.0, 330.0, 4.0), "likenesses": (1.2, 7.5)}
START_NOISE = 0.07
# Relative to the signal, it keeps a float32 Cholesky factor within reach.
JITTER = 1e-3
STEPS, STEP_GROUPS, LEARNING_RATE = 16, 128, 0.3


class Neighbourhoods(NamedTuple):
    """Groups of pixels, each with its clear neighbours. A point is a row, a column and looks."""

    members: torch.Tensor  # (groups, members, 2 + looks)
    neighbours: torch.Tensor  # (groups, neighbours, 2 + looks)
    residuals: torch.Tensor  # (groups, neighbours, bands)
    present: torch.Tensor  # (groups, neighbours), 1 or 0


class GroundKernel(gpytorch.kernels.Kernel):
    """Exponential in distance, times rational quadratic in looks. Each distance is computed once."""

    def __init__(self) -> None:
        super().__init__()
        for name, values in START.items():
            self.register_parameter(f"log_{name}", torch.nn.Parameter(torch.tensor(values).log()))

    def forward(self, x1: torch.Tensor, x2: torch.Tensor, **params: Any) -> torch.Tensor:
        apart = _squared_distances(x1[..., :2], x2[..., :2]).sqrt_()
        unlike = _squared_distances(x1[..., 2:], x2[..., 2:])
        rates, likenesses = -(-self.log_ranges).exp(), self.log_likenesses.exp()
        heights = self.log_variances + torch.nn.functional.pad(self.log_likenesses, (0, 1))
        field, kind, haze = (torch.addcmul(heights[n], apart, rates[n]).exp_() for n in range(3))
        return haze.addcdiv(field, unlike + likenesses[0]).addcdiv_(kind, unlike + likenesses[1])


class NeighbourProcess(gpytorch.models.GP):
    """One covariance for all bands, so that a pixel needs one Cholesky factor."""

    def __init__(self) -> None:
        super().__init__()
        self.kernel = GroundKernel()
        logarithmic = gpytorch.constraints.Positive(transform=torch.exp, inv_transform=torch.log)
        self.likelihood = gpytorch.likelihoods.GaussianLikelihood(noise_constraint=logarithmic)
        self.likelihood.noise = START_NOISE

    @property
    def prior_variance(self) -> torch.Tensor:
        return (1 + JITTER) * self.kernel.log_variances.exp().sum() + self.likelihood.noise[0]

    def forward(self, around: Neighbourhoods) -> tuple[torch.Tensor, torch.Tensor]:
        """The posterior mean's weights (groups, members, neighbours), and the variance (…, members, 1)."""
        both = self.kernel.forward(torch.cat([around.neighbours, around.members], dim=1), around.neighbours)
        own, cross = both.split([around.neighbours.shape[1], around.members.shape[1]], dim=1)
        # An absent neighbour is one measured with endless noise.
        diagonal = self.prior_variance * (1e8 - 1e8 * around.present + 1)
        root = torch.linalg.cholesky(own.diagonal_scatter(diagonal, dim1=1, dim2=2))
        weights = torch.cholesky_solve(cross.mT, root).mT
        return weights, self.prior_variance - (weights * cross).sum(dim=2, keepdim=True)

    def fit(self, around: Neighbourhoods, residuals: torch.Tensor, random: np.random.Generator) -> None:
        """Maximise the likelihood of the members' `residuals`, with Student tails for outliers."""

        def loss(rows: np.ndarray) -> torch.Tensor:
            batch = Neighbourhoods(*(part[rows] for part in around))
            weights, variance = self.forward(batch)
            error = (weights @ batch.residuals - residuals[rows]).square().mean(dim=2, keepdim=True)
            return (variance.log() + 4 * torch.log1p(error / unit / variance / 2)).mean()

        unit = residuals.square().mean() + 1e-12
        batches = random.integers(len(residuals), size=(STEPS, STEP_GROUPS))
        descend(list(self.parameters()), loss, batches, LEARNING_RATE)


def _squared_distances(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    left = torch.cat([-2 * first, first.square().sum(-1, keepdim=True), torch.ones_like(first[..., :1])], -1)
    right = torch.cat([second, torch.ones_like(second[..., :1]), second.square().sum(-1, keepdim=True)], -1)
    return (left @ right.mT).clamp_(min=0)

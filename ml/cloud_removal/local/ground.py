"""A window as one trend sees it: what the trend expects, what it leaves, and what that says of a gap."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from ml.cloud_removal.local.neighbours import Neighbours
from ml.cloud_removal.local.predictors import Predictors
from ml.cloud_removal.local.process import Neighbourhoods, NeighbourProcess
from ml.cloud_removal.local.trend import Trend
from ml.device import on_device


class Estimate(NamedTuple):
    """A row for each pixel. `least` is the deviation that cloudy references alone account for."""

    mean: torch.Tensor
    clues: torch.Tensor
    least: torch.Tensor


class Ground:
    """`values` are the target's, standardised, (pixels, bands)."""

    def __init__(self, predictors: Predictors, values: torch.Tensor, trend: Trend) -> None:
        self.predictors, self.trend = predictors, trend
        self.expected = trend(predictors)
        self.residuals = (values - self.expected).nan_to_num_().contiguous()
        self.counterparts = on_device(predictors.encoder.counterparts(trend.slopes))

    def around(self, groups: np.ndarray, neighbours: Neighbours) -> Neighbourhoods:
        found, points = neighbours.of(groups), self.predictors.points
        near, present = np.where(found < 0, groups[:, :1], found), on_device(found >= 0)
        # Measured from within the group, distances keep their precision in float32.
        origin = _rows(points, groups[:, :1])
        residuals = _rows(self.residuals, near) * present[..., None]
        return Neighbourhoods(
            _rows(points, groups) - origin, _rows(points, near) - origin, residuals, present
        )

    def estimate(self, groups: np.ndarray, around: Neighbourhoods, process: NeighbourProcess) -> Estimate:
        pixels, predictors = groups.ravel(), self.predictors
        weights, variance = process.forward(around)
        correction, expected = weights @ around.residuals, _rows(self.expected, pixels)
        unexplained = (variance / process.prior_variance).flatten(0, 1)
        lost = predictors.encoder.lost_variance(predictors.patterns[pixels], self.trend.slopes)
        least = (on_device(lost) * unexplained).sqrt()

        trust = weights.abs() / (weights.abs().sum(dim=2, keepdim=True) + 0.05)
        scatter = trust @ (around.residuals - correction.mean(dim=1, keepdim=True)).abs()
        # With no neighbour to tell, the ground is as uncertain as it is on average, not certain.
        scatter += (1 - trust.sum(dim=2, keepdim=True)) * self.trend.error
        # How far the pixel's standing in the scene is from the nearest one that it had on another date.
        standing = (expected - self.trend.level) / self.trend.swing
        change = (_rows(predictors.components, pixels) @ self.counterparts - standing).abs().amin(dim=0)
        looks = _rows(predictors.points, pixels)[:, 2:]
        errors = torch.cat([scatter.flatten(0, 1), least], dim=1) / self.trend.error
        sizes = torch.cat([errors, unexplained, looks.norm(dim=1, keepdim=True)], dim=1)
        surprises = torch.cat([change, _rows(predictors.oddness, pixels)], dim=1)
        places = torch.cat([expected, 3 * looks], dim=1)
        # Each kind is compressed as far as its outliers need.
        clues = [
            (sizes + 0.1).log(),
            (0.7 * (surprises + 0.05).log()).exp(),
            places.sign() * places.abs().log1p(),
        ]
        return Estimate(expected + correction.flatten(0, 1), torch.cat(clues, dim=1), least)


def _rows(table: torch.Tensor, pixels: np.ndarray) -> torch.Tensor:
    return functional.embedding(torch.as_tensor(pixels, device=table.device), table)

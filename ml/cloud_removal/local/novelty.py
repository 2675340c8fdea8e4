"""Doubt that holes in the clear ground cannot teach: the cloud may hide ground that is found nowhere else."""

from collections.abc import Sequence

import numpy as np
import torch

from ml.cloud_removal.local.ground import Ground
from ml.cloud_removal.local.trend import Trend

EXAMPLES = 256
USUAL_QUANTILE = 0.8
# Wholly new ground is in doubt by this share of how much it varies between the references.
DATES_WEIGHT = 0.5
# Trends fitted round different holes share most of their pixels, so they differ less than they err.
TRENDS_WEIGHT = 1.5
BATCH_PIXELS = 4096


class Novelty:
    """`trends` were each fitted to a part of the `learnt` pixels of `ground`."""

    def __init__(
        self, ground: Ground, learnt: np.ndarray, trends: Sequence[Trend], random: np.random.Generator
    ) -> None:
        pixels = random.permutation(np.flatnonzero(learnt))[: 8 * EXAMPLES]
        looks = ground.predictors.points[torch.from_numpy(pixels), 2:]
        self.trends, count = trends, min(EXAMPLES, len(looks) // 2)
        self.examples = looks[:count]
        self.usual = self._distances(looks[count:]).quantile(USUAL_QUANTILE) + 1e-3

    def deviation(self, ground: Ground, pixels: np.ndarray) -> torch.Tensor:
        """(pixels, bands)."""
        predictors = ground.predictors
        newness = (1 - self.usual / self._distances(predictors.points[pixels, 2:])).clamp(min=0)
        dates = predictors.components[pixels] @ ground.counterparts
        variance = _variance(dates) * (DATES_WEIGHT * newness * ground.trend.swing).square()
        if len(self.trends) > 1:
            variance += TRENDS_WEIGHT**2 * _variance(
                torch.stack([one(predictors)[pixels] for one in self.trends])
            )
        return variance.sqrt()

    def _distances(self, looks: torch.Tensor) -> torch.Tensor:
        return torch.cat(
            [torch.cdist(one, self.examples).amin(dim=1, keepdim=True) for one in looks.split(BATCH_PIXELS)]
        )


def _variance(values: torch.Tensor) -> torch.Tensor:
    return (values - values.mean(dim=0)).square().mean(dim=0)

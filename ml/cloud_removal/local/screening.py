"""Cloud that a mask has missed, which must be neither learnt from nor carried into the gaps."""

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional

from ml.cloud_removal.local.predictors import Predictors

SAMPLE_PIXELS = 4000
ROUNDS = 6
# Cloud is brighter than expected by these shares of the ground's brightest band, in every band and on
# average. A harvest is not, and must stay in: it is the kind of change that the intervals have to allow for.
BRIGHTER_IN_EACH, BRIGHTER_ON_AVERAGE = 0.2, 0.5
RIM_SAMPLE_PIXELS, FAR_PIXELS, SHIFTS = 40_000, 4, 40
DAMNING_EXCESS, LEAST_TRUST = 0.2, 0.1
FADE_PIXELS = 2


def looks_like_ground(
    predictors: Predictors,
    values: torch.Tensor,
    clear: np.ndarray,
    brightness: float,
    random: np.random.Generator,
) -> np.ndarray:
    """`clear`, less the pixels that are far brighter in every band than a robust straight line expects."""
    pixels = random.choice(np.flatnonzero(clear), min(SAMPLE_PIXELS, clear.sum()), replace=False)
    inputs = functional.pad(predictors.components[pixels], (0, 1), value=1).double()
    outputs = values[pixels].double()
    weights = torch.ones_like(outputs[:, :1])
    for _ in range(ROUNDS):
        gram = inputs.T @ (weights * inputs)
        line = torch.linalg.solve(gram + 1e-3 * torch.eye(len(gram)).to(gram), inputs.T @ (weights * outputs))
        errors = (outputs - inputs @ line).square().sum(dim=1, keepdim=True)
        weights = 1 / (1 + errors / (4 * errors.median() + 1e-12))
    excess = (values - predictors.components @ line[:-1].float() - line[-1].float()) / brightness
    is_cloud = (excess.amin(dim=1) > BRIGHTER_IN_EACH) & (excess.mean(dim=1) > BRIGHTER_ON_AVERAGE)
    return clear & ~is_cloud.cpu().numpy().reshape(clear.shape)


def rim_trust(
    residuals: torch.Tensor, sources: np.ndarray, clear: np.ndarray, random: np.random.Generator
) -> float:
    """How far the residuals beside the gaps tell of the ground, from 1 down to LEAST_TRUST.

    Real cloud throws haze and half-shadow past its mask. Its rim then fits worse than ground further off,
    by more than it does by chance when the same shapes are moved elsewhere.
    """
    distances = ndimage.distance_transform_cdt(clear)
    pixels = random.permutation(np.flatnonzero(sources))[:RIM_SAMPLE_PIXELS]
    sizes = residuals[torch.from_numpy(pixels)].norm(dim=1).cpu().numpy()
    places = np.column_stack(np.unravel_index(pixels, clear.shape))

    def ratio(shift: np.ndarray) -> float:
        away = distances[*((places + shift) % clear.shape).T]
        rim, far = sizes[away == 1], sizes[away >= FAR_PIXELS]
        return float(rim.mean() / (far.mean() + 1e-9)) if rim.size and far.size else 1

    by_chance = max(1, *map(ratio, random.integers(clear.shape, size=(SHIFTS, 2))))
    damning = by_chance + max(by_chance - 1, DAMNING_EXCESS)
    return float(np.interp(ratio(np.zeros(2, int)), (by_chance, damning), (1, LEAST_TRUST)))


def fading(depths: np.ndarray, trust: float) -> np.ndarray:
    """The share of a carried residual to keep. It is whole at the edge, so that no seam shows."""
    return trust + (1 - trust) * np.exp((1.0 - depths) / FADE_PIXELS)

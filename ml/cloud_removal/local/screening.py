"""Cloud that a mask has missed, which must be neither learnt from nor carried into the gaps."""

import math

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional

from ml.cloud_removal.local.predictors import Predictors

SAMPLE_PIXELS = 4000
ROUNDS = 6
# Brighter than expected by this many times the ground's own contrast. Harvests stay well below it.
BRIGHTER = 4
DEVIATIONS_PER_MEDIAN = 1.48
# By chance, a rim of n pixels fits worse by up to about CHANCE / sqrt(n).
CHANCE, DAMNING_EXCESS, LEAST_TRUST = 4, 0.25, 0.1
FADE_PIXELS = 2


def looks_like_ground(
    predictors: Predictors, values: torch.Tensor, clear: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """`clear`, less the pixels that are far brighter in every band than a robust straight line expects."""
    pixels = random.choice(np.flatnonzero(clear), min(SAMPLE_PIXELS, clear.sum()), replace=False)
    inputs, outputs = (
        functional.pad(predictors.components[pixels], (0, 1), value=1).double(),
        values[pixels].double(),
    )
    weights = torch.ones_like(outputs[:, :1])
    for _ in range(ROUNDS):
        gram = inputs.T @ (weights * inputs)
        line = torch.linalg.solve(gram + 1e-3 * torch.eye(len(gram)).to(gram), inputs.T @ (weights * outputs))
        errors = (outputs - inputs @ line).square().sum(dim=1, keepdim=True)
        weights = 1 / (1 + errors / (4 * errors.median() + 1e-12))
    contrast = DEVIATIONS_PER_MEDIAN * (outputs - outputs.median(dim=0)[0]).abs().median(dim=0)[0]
    excess = (values - predictors.components @ line[:-1].float() - line[-1].float()) / (
        contrast.float() + 1e-3
    )
    is_cloud = (excess.mean(dim=1) > BRIGHTER) & (excess.amin(dim=1) > 0)
    return clear & ~is_cloud.cpu().numpy().reshape(clear.shape)


def rim_trust(residuals: torch.Tensor, sources: np.ndarray, clear: np.ndarray) -> float:
    """How far the residuals beside the gaps tell of the ground, from 1 down to LEAST_TRUST.

    Real cloud throws haze and half-shadow past its mask. Its rim then fits worse than ground further off.
    """
    distances = ndimage.distance_transform_cdt(clear)[sources]
    sizes = residuals.norm(dim=1).cpu().numpy()[sources.ravel()]
    rim = sizes[distances == 1]
    if not rim.size or not (far := sizes[distances >= max(3, np.median(distances))]).any():
        return 1
    excess = rim.mean() / far.mean() - 1 - CHANCE / math.sqrt(min(rim.size, far.size))
    return float(np.interp(excess, (0, DAMNING_EXCESS), (1, LEAST_TRUST)))


def fading(depths: np.ndarray, trust: float) -> np.ndarray:
    """The share of a carried residual to keep. It is whole at the edge, so that no seam shows."""
    return trust + (1 - trust) * np.exp((1.0 - depths) / FADE_PIXELS)

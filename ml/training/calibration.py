"""Turning scores into probabilities that can be believed."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fit_temperature(scores: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The divisor of `scores` (examples, classes) that best predicts `targets`, and its log loss.

    Targets are softened by one example's worth, or a small set without mistakes would ask for certainty.
    """
    count, classes = scores.shape
    soft_targets = (np.eye(classes)[targets] * count + 1 / classes) / (count + 1)

    def log_loss(log_temperature: float) -> float:
        return float(-(soft_targets * log_softmax(scores / np.exp(log_temperature), axis=1)).sum() / count)

    best = minimize_scalar(log_loss, bounds=(-5, 5), method="bounded")
    return float(np.exp(best.x)), float(best.fun)

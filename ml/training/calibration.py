"""Turning scores into probabilities that can be believed."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fit_temperature(scores: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The divisor of `scores` (examples, classes) that best predicts `targets`, and its mean log loss.

    Its logarithm has a standard normal prior, or a small set without mistakes would ask for certainty.
    """

    def loss(log_temperature: float) -> float:
        log_probabilities = log_softmax(scores.astype(float) / np.exp(log_temperature), axis=1)
        return log_temperature**2 / 2 - log_probabilities[np.arange(len(targets)), targets].sum()

    best = minimize_scalar(loss, bounds=(-5, 5), method="bounded")
    return float(np.exp(best.x)), float(best.fun) / len(targets)

"""Turning scores into probabilities that can be believed."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

# Validation sets are small, so a challenger must win clearly, not by luck: by this share of the log loss,
# and by this many standard errors.
CLEAR_GAIN, STANDARD_ERRORS = 0.03, 2


def fit_temperature(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The divisor of `scores` (examples, classes) that best predicts `targets`, and each one's log loss.

    Its logarithm has a standard normal prior, or a small set without mistakes would ask for certainty.
    """

    def losses(log_temperature: float) -> np.ndarray:
        log_probabilities = log_softmax(scores.astype(float) / np.exp(log_temperature), axis=1)
        return -log_probabilities[np.arange(len(targets)), targets]

    best = minimize_scalar(lambda value: value**2 / 2 + losses(value).sum(), bounds=(-5, 5), method="bounded")
    return float(np.exp(best.x)), losses(best.x)


def is_clearly_lower(losses: np.ndarray, usual: np.ndarray, groups: Sequence[str]) -> bool:
    """Both are log losses of the same examples. Those of one group count as one piece of evidence."""
    gains = usual - losses
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], gains - gains.mean())
    error = np.linalg.norm(by_group) / len(gains)
    return bool(gains.mean() > max(CLEAR_GAIN * usual.mean(), STANDARD_ERRORS * float(error)))

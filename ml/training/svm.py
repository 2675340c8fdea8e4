"""A one-against-the-rest SVM, held as plain tensors so that it is saved without pickling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from sklearn.svm import SVC
from torch import Tensor

from ml.progress import Progress, Step
from ml.training.calibration import fit_temperature

# The likeliest choice comes first in each list.
PENALTIES = (3.0, 1.0, 10.0)
KERNELS = ("rbf", "linear")
WEATHER_WEIGHTS = (0.3, 1.0)
# Validation sets are small, so a later candidate must win clearly, not by luck.
CLEAR_GAIN = 0.05


@dataclass(frozen=True)
class Svm:
    centre: Tensor  # (features,)
    scale: Tensor  # (features,)
    support: Tensor  # (vectors, features), centred and scaled
    coefficients: Tensor  # (vectors, classes)
    intercepts: Tensor  # (classes,)
    is_rbf: Tensor  # a scalar

    def scores(self, features: Tensor) -> Tensor:
        """Decision values, (batch, classes)."""
        points = (features - self.centre) * self.scale
        return kernel(points, self.support, bool(self.is_rbf)) @ self.coefficients + self.intercepts


def kernel(first: Tensor, second: Tensor, is_rbf: bool) -> Tensor:
    """Points are scaled to a total variance of one, so the usual RBF width is one."""
    return torch.exp(-torch.cdist(first, second).square()) if is_rbf else first @ second.T


def fit_svm(
    features: Tensor,
    targets: np.ndarray,
    validation_features: Tensor,
    validation_targets: np.ndarray,
    blocks: Sequence[str],
    progress: Progress,
) -> tuple[Svm, str]:
    """The SVM that validation log loss favours, and a description of it.

    `blocks` names the equal parts of the features; list "weather" only for parts that carry readings.
    """
    centre = features.mean(dim=0)
    # The floor keeps the rounding noise of a constant feature from being scaled up.
    variance = features.var(dim=0) + 1e-9 * centre.square()
    candidates = list(product(_scalings(variance, blocks), KERNELS))
    best: tuple[float, Svm, str] | None = None
    for done, ((scaling, scale), kernel_name) in enumerate(candidates):
        points, is_rbf = (features - centre) * scale, kernel_name == "rbf"
        gram = kernel(points, points, is_rbf).double().numpy()
        validation_gram = kernel((validation_features - centre) * scale, points, is_rbf)
        for penalty in PENALTIES:
            progress(Step(done / len(candidates), "Choosing the SVM"))
            coefficients, intercepts = _solve(gram, targets, penalty)
            _, loss = fit_temperature(
                (validation_gram @ coefficients + intercepts).numpy(), validation_targets
            )
            if best is None or loss < best[0] * (1 - CLEAR_GAIN):
                used = coefficients.any(dim=1)
                svm = Svm(centre, scale, points[used], coefficients[used], intercepts, torch.tensor(is_rbf))
                best = loss, svm, f"{kernel_name} kernel, C = {penalty:g}, {scaling}"
    assert best is not None
    return best[1:]


def _scalings(variance: Tensor, blocks: Sequence[str]) -> Iterator[tuple[str, Tensor]]:
    """The weight box keeps weather features tiny, so they count only if the blocks are given like spread."""
    block_variance = variance.view(len(blocks), -1).sum(dim=1).clamp(min=1e-20)
    scales = {} if "weather" in blocks else {"features as fused": torch.ones(len(blocks))}
    for weight in WEATHER_WEIGHTS if "weather" in blocks else (0.0,):
        weights = torch.tensor([{"weather": weight, "unused": 0.0}.get(block, 1.0) for block in blocks])
        name = f"balanced features, weather weight {weight:g}" if weight else "balanced features"
        scales[name] = weights * block_variance.rsqrt()
    for name, scale in scales.items():
        total_variance = (block_variance * scale.square()).sum()
        yield name, (scale * total_variance.rsqrt()).repeat_interleave(len(variance) // len(blocks))


def _solve(gram: np.ndarray, targets: np.ndarray, penalty: float) -> tuple[Tensor, Tensor]:
    class_count = targets.max() + 1
    coefficients = np.zeros((len(targets), class_count), dtype=np.float32)
    intercepts = np.zeros(class_count, dtype=np.float32)
    for target in range(class_count):
        machine = SVC(C=penalty, kernel="precomputed").fit(gram, targets == target)
        coefficients[machine.support_, target] = machine.dual_coef_[0]
        intercepts[target] = machine.intercept_[0]
    return torch.from_numpy(coefficients), torch.from_numpy(intercepts)

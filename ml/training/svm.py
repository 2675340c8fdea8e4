"""A one-against-the-rest SVM, held as plain tensors so that it is saved without pickling."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from sklearn.svm import SVC
from torch import Tensor, nn

from ml.networks.base import Block
from ml.progress import Progress, Step
from ml.training.calibration import fit_temperature, is_clearly_lower

# The likeliest choice comes first in each list.
PENALTIES = (3.0, 1.0, 10.0)
KERNELS = ("rbf", "linear")
WEATHER_WEIGHTS = (0.1, 0.3, 1.0)
# A floor on a picture feature's relative variance, so that a fast form's rounding is never scaled up.
ROUNDING = 1e-3


class Labelled(NamedTuple):
    features: Tensor
    targets: np.ndarray
    groups: Sequence[str]


class Svm(nn.Module):
    centre: Tensor  # (features,)
    scale: Tensor  # (features,)
    support: Tensor  # (vectors, features), centred and scaled
    coefficients: Tensor  # (vectors, classes)
    intercepts: Tensor  # (classes,)
    is_rbf: Tensor  # a scalar
    squares: Tensor  # (vectors,), the support vectors' squared lengths

    def __init__(self, **tensors: Tensor) -> None:
        super().__init__()
        for name in ("centre", "scale", "support", "coefficients", "intercepts", "is_rbf"):
            self.register_buffer(name, tensors[name])
        self.register_buffer("squares", self.support.square().sum(dim=1), persistent=False)
        self.kernel_name = KERNELS[not self.is_rbf]

    def forward(self, features: Tensor) -> Tensor:
        """Decision values, (batch, classes)."""
        points = (features - self.centre) * self.scale
        likeness = kernel(points, self.support, self.kernel_name, self.squares)
        return likeness @ self.coefficients + self.intercepts


class Choice(NamedTuple):
    centre: Tensor
    scaling: str
    scale: Tensor
    kernel_name: str
    penalty: float

    def __str__(self) -> str:
        return f"{self.kernel_name} kernel, C = {self.penalty:g}, {self.scaling}"

    def fit(self, seen: Labelled) -> Svm:
        points = (seen.features - self.centre) * self.scale
        gram = kernel(points, points, self.kernel_name).double().numpy()
        coefficients, intercepts = _solve(gram, seen.targets, self.penalty)
        used = coefficients.any(dim=1)
        return Svm(
            centre=self.centre,
            scale=self.scale,
            support=points[used],
            coefficients=coefficients[used],
            intercepts=intercepts,
            is_rbf=torch.tensor(self.kernel_name == "rbf"),
        )


def kernel(first: Tensor, second: Tensor, name: str, second_squares: Tensor | None = None) -> Tensor:
    """Points are scaled to a total variance of one, so the usual RBF width is one."""
    products = first @ second.T
    if name == "linear":
        return products
    second_squares = second.square().sum(dim=1) if second_squares is None else second_squares
    return torch.exp(2 * products - first.square().sum(dim=1, keepdim=True) - second_squares)


def choose_svm(
    seen: Labelled, held: Labelled, blocks: Sequence[Block], has_common_scale: bool, progress: Progress
) -> Choice:
    """What the log loss on `held` favours. Name a block "weather" only if it carries readings."""
    centre = seen.features.mean(dim=0)
    floors = [torch.full((length,), 1e-9 if name == "weather" else ROUNDING) for name, length in blocks]
    variance = seen.features.var(dim=0) + torch.cat(floors) * centre.square()
    candidates = list(product(_scalings(variance, blocks, has_common_scale), KERNELS))
    losses = []
    for done, ((scaling, scale), kernel_name) in enumerate(candidates):
        points = (seen.features - centre) * scale
        gram = kernel(points, points, kernel_name).double().numpy()
        held_gram = kernel((held.features - centre) * scale, points, kernel_name)
        for penalty in PENALTIES:
            progress(Step(done / len(candidates), "Choosing the SVM"))
            coefficients, intercepts = _solve(gram, seen.targets, penalty)
            _, loss = fit_temperature((held_gram @ coefficients + intercepts).numpy(), held.targets)
            losses.append((loss, Choice(centre, scaling, scale, kernel_name, penalty)))
    winners = [pair for pair in losses if is_clearly_lower(pair[0], losses[0][0], held.groups)]
    return min(winners, key=lambda pair: pair[0].mean(), default=losses[0])[1]


def _scalings(
    variance: Tensor, blocks: Sequence[Block], has_common_scale: bool
) -> Iterator[tuple[str, Tensor]]:
    """The weight box keeps weather features tiny, so they count only if the blocks are given like spread.

    Weather's weight is its spread over that of the whole picture.
    """
    names, lengths = zip(*blocks, strict=True)
    block_variance = torch.stack([part.sum() for part in variance.split(lengths)]).clamp(min=1e-20)
    is_weather = torch.tensor([name == "weather" for name in names])
    is_picture = torch.tensor([name not in ("weather", "unused") for name in names])
    balanced = is_picture * (block_variance * is_picture.sum()).rsqrt()
    pictures = {"balanced features": balanced}
    if has_common_scale:
        pictures = {"features as fused": is_picture * block_variance[is_picture].sum().rsqrt(), **pictures}
    weather = is_weather * (block_variance * is_weather.sum().clamp(min=1)).rsqrt()
    for (name, picture), weight in product(pictures.items(), WEATHER_WEIGHTS if is_weather.any() else (0,)):
        scale = (picture + weight * weather) / (1 + weight**2) ** 0.5
        title = f"{name}, weather weight {weight:g}" if weight else name
        yield title, scale.repeat_interleave(torch.tensor(lengths))


def _solve(gram: np.ndarray, targets: np.ndarray, penalty: float) -> tuple[Tensor, Tensor]:
    class_count = targets.max() + 1
    coefficients = np.zeros((len(targets), class_count), dtype=np.float32)
    intercepts = np.zeros(class_count, dtype=np.float32)
    for target in range(class_count):
        machine = SVC(C=penalty, kernel="precomputed").fit(gram, targets == target)
        coefficients[machine.support_, target] = machine.dual_coef_[0]
        intercepts[target] = machine.intercept_[0]
    return torch.from_numpy(coefficients), torch.from_numpy(intercepts)

"""The last step of training: from a trained network's outputs to calibrated probabilities."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ml.progress import Progress, Step, within
from ml.training.calibration import fit_temperature
from ml.training.data import INFERENCE_BATCH, TrainingData
from ml.training.svm import Svm, fit_svm

# The kernel matrix grows with the square of this.
MAX_SVM_ROWS = 9000
SENSOR_FAILURE_RATE = 0.35


class Classifier(NamedTuple):
    svm: Svm | None
    temperature: float
    description: str


class Outputs(NamedTuple):
    logits: Tensor
    features: Tensor
    targets: np.ndarray


def fit_classifier(data: TrainingData, train: Tensor, validation: Tensor, progress: Progress) -> Classifier:
    held = _outputs(data, validation, within(progress, 0, 0.1))
    if not data.network.feature_blocks:
        return Classifier(None, fit_temperature(held.logits.numpy(), held.targets)[0], "Softmax")
    has_weather = bool(data.weather[train].isfinite().any())
    rows = _thinned(train, data.targets[train].cpu(), MAX_SVM_ROWS // 3 if has_weather else MAX_SVM_ROWS)
    seen = _outputs(data, rows, within(progress, 0.1, 0.5))
    blocks = [
        "unused" if name == "weather" and not has_weather else name for name in data.network.feature_blocks
    ]
    svm, choice = fit_svm(
        seen.features, seen.targets, held.features, held.targets, blocks, within(progress, 0.5, 1)
    )
    temperature, _ = fit_temperature(svm.scores(held.features).numpy(), held.targets)
    return Classifier(svm, temperature, f"SVM on {seen.features.shape[1]:,} features: {choice}")


def _thinned(rows: Tensor, targets: Tensor, most: int) -> Tensor:
    """About `most` of `rows`, with every class in proportion."""
    share = min(1, most / len(rows))
    by_class = [rows[targets == target] for target in targets.unique()]
    return torch.cat(
        [part[torch.randperm(len(part))[: max(1, round(len(part) * share))]] for part in by_class]
    )


@torch.no_grad()
def _outputs(data: TrainingData, rows: Tensor, progress: Progress) -> Outputs:
    parts = []
    for done, batch in enumerate(rows.split(INFERENCE_BATCH)):
        progress(Step(done * INFERENCE_BATCH / len(rows), "Extracting features"))
        origins, weather = _with_failed_sensors(data.weather[batch])
        output = data.network(data.visual(batch)[origins], weather)
        parts.append((output.logits[0].cpu(), output.features.cpu(), data.targets[batch][origins].cpu()))
    logits, features, targets = (torch.cat(column) for column in zip(*parts, strict=True))
    return Outputs(logits, features, targets.numpy())


def _with_failed_sensors(weather: Tensor) -> tuple[Tensor, Tensor]:
    """Each reading again with all and with some values absent, so that the classifier meets every case.

    Also gives the row that each one came from.
    """
    everyone = torch.arange(len(weather), device=weather.device)
    measured = everyone[weather.isfinite().any(dim=1)]
    blank = torch.full_like(weather[measured], torch.nan)
    partial = weather[measured].masked_fill(torch.rand_like(blank) < SENSOR_FAILURE_RATE, torch.nan)
    has_some = partial.isfinite().any(dim=1)
    return torch.cat([everyone, measured, measured[has_some]]), torch.cat([weather, blank, partial[has_some]])

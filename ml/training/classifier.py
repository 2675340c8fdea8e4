"""The last step of training: from a trained network's outputs to calibrated probabilities."""

from typing import NamedTuple

import torch
from torch import Tensor

from ml.device import best_device
from ml.progress import Progress, Step, within
from ml.training.calibration import fit_temperature
from ml.training.data import BATCH, TrainingData
from ml.training.svm import Choice, Labelled, Svm, choose_svm

# The kernel matrix grows with the square of this.
MAX_SVM_ROWS = 9000
SENSOR_FAILURE_RATE = 0.35


class Classifier(NamedTuple):
    svm: Svm | None
    choice: Choice | None
    temperature: float

    def __str__(self) -> str:
        return f"SVM on {len(self.choice.centre):,} features: {self.choice}" if self.choice else "Softmax"


def fit_classifier(
    data: TrainingData, targets: Tensor, train: Tensor, validation: Tensor, progress: Progress
) -> Classifier:
    network = data.network
    held = svm_rows(data, targets, validation, within(progress, 0, 0.1))
    if not network.feature_blocks:
        return Classifier(None, None, fit_temperature(held.features.numpy(), held.targets)[0])
    seen = svm_rows(data, targets, train, within(progress, 0.1, 0.5))
    has_weather = bool(data.weather[train].isfinite().any())
    blocks = [
        block._replace(name="unused") if block.name == "weather" and not has_weather else block
        for block in network.feature_blocks
    ]
    choice = choose_svm(seen, held, blocks, network.has_common_scale, within(progress, 0.5, 1))
    svm = choice.fit(seen)
    return Classifier(svm, choice, fit_temperature(svm(held.features).numpy(), held.targets)[0])


@torch.no_grad()
def svm_rows(data: TrainingData, targets: Tensor, rows: Tensor, progress: Progress) -> Labelled:
    """The features, or the logits of a network without an SVM, for a bounded share of `rows`.

    Pictures as they are come first. Up to two thirds as many again have failed sensors, so that the
    classifier meets every case.
    """
    has_weather = bool(data.weather[rows].isfinite().any())
    rows = _thinned(data, targets, rows, MAX_SVM_ROWS * 3 // 5 if has_weather else MAX_SVM_ROWS)
    parts = []
    for done, batch in enumerate(rows.split(BATCH)):
        progress(Step(done * BATCH / len(rows), "Extracting features"))
        origins, weather = _with_failed_sensors(data.weather[batch])
        output = data.network(data.visual(data.fetch(batch))[origins], weather.to(best_device()))
        features = output.features if data.network.feature_blocks else output.logits[0]
        parts.append((features.cpu(), targets[batch][origins]))
    features, classes = (torch.cat(column) for column in zip(*parts, strict=True))
    return Labelled(features, classes.numpy())


def _thinned(data: TrainingData, targets: Tensor, rows: Tensor, most: int) -> Tensor:
    """About `most` of `rows`, with every class in proportion. Camera copies are the first to go."""
    is_copy = torch.tensor([data.examples[row].is_camera_copy for row in rows.tolist()])
    rows, share = rows[(is_copy + torch.rand(len(rows))).argsort()], min(1, most / len(rows))
    by_class = [rows[targets[rows] == target] for target in targets[rows].unique()]
    return torch.cat([part[: max(1, round(len(part) * share))] for part in by_class])


def _with_failed_sensors(weather: Tensor) -> tuple[Tensor, Tensor]:
    """Every third reading again with all values absent, and every third with some.

    Also gives the row that each one came from.
    """
    everyone = torch.arange(len(weather))
    measured = everyone[weather.isfinite().any(dim=1)]
    blank, partial = weather[measured[::3]] * torch.nan, weather[measured[1::3]]
    partial = partial.masked_fill(torch.rand_like(partial) < SENSOR_FAILURE_RATE, torch.nan)
    return torch.cat([everyone, measured[::3], measured[1::3]]), torch.cat([weather, blank, partial])

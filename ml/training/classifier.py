"""The last step of training: from a trained network's outputs to calibrated probabilities."""

from typing import NamedTuple

import torch
from torch import Tensor

from ml.device import best_device
from ml.progress import Progress, Step, within
from ml.training.calibration import fit_temperature
from ml.training.data import BATCH, TrainingData
from ml.training.splits import thinned
from ml.training.svm import Choice, Labelled, Svm, choose_svm

# The kernel matrix grows with the square of this.
MAX_SVM_ROWS = 9000
SENSOR_FAILURE_RATE = 0.35
FEW_ROWS = 1000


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

    Some come again with failed sensors, so that the classifier meets every case.
    """
    has_weather = bool(data.weather[rows].isfinite().any())
    rows = rows[thinned(targets[rows].tolist(), MAX_SVM_ROWS * 3 // 5 if has_weather else MAX_SVM_ROWS)]
    parts = []
    for done, batch in enumerate(rows.split(BATCH)):
        progress(Step(done * BATCH / len(rows), "Extracting features"))
        origins, weather = _with_failed_sensors(data.weather[batch], 1 if len(rows) <= FEW_ROWS else 3)
        output = data.network(data.visual(data.fetch(batch))[origins], weather.to(best_device()))
        features = output.features if data.network.feature_blocks else output.logits[0]
        parts.append((features.cpu(), batch[origins]))
    features, sources = (torch.cat(column) for column in zip(*parts, strict=True))
    groups = [data.examples[row].group_name for row in sources.tolist()]
    return Labelled(features, targets[sources].numpy(), groups)


def _with_failed_sensors(weather: Tensor, step: int) -> tuple[Tensor, Tensor]:
    """One reading in `step` again with all values absent, and as many with some.

    Also gives the row that each one came from.
    """
    everyone = torch.arange(len(weather))
    measured = everyone[weather.isfinite().any(dim=1)]
    blank, partial = measured[::step], measured[step // 2 :: step]
    has_failed = torch.rand_like(weather[partial]) < SENSOR_FAILURE_RATE
    readings = [weather, weather[blank] * torch.nan, weather[partial].masked_fill(has_failed, torch.nan)]
    return torch.cat([everyone, blank, partial]), torch.cat(readings)

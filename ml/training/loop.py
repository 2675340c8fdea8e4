"""The one training loop."""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.optim import SGD, Adam, Optimizer
from torch.optim.lr_scheduler import LambdaLR

from ml.errors import InputError
from ml.networks.base import Output
from ml.networks.catalog import Recipe
from ml.progress import Progress, Step, within
from ml.training.data import TrainingData

Curve = list[dict[str, float]]


def learning_rate_factor(recipe: Recipe, epochs_done: float) -> float:
    if recipe.schedule == "cosine":
        return (1 + math.cos(math.pi * epochs_done / recipe.epochs)) / 2
    return recipe.milestone_factor ** sum(epochs_done >= milestone for milestone in recipe.milestones)


def fit(data: TrainingData, train: Tensor, validation: Tensor, progress: Progress) -> Curve:
    """Train `data.network` on the rows `train`. Gives the losses and accuracies of each epoch."""
    network, recipe = data.network, data.recipe
    optimiser = _optimiser(data)
    steps_per_epoch = len(_batches(train, recipe.batch_size))
    schedule = LambdaLR(optimiser, lambda step: learning_rate_factor(recipe, step / steps_per_epoch))

    def learn(loss: Tensor) -> None:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        network.constrain()

    curve: Curve = []
    best_epoch, best_weights = 0, None
    for epoch in range(1, recipe.epochs + 1):
        report = within(progress, (epoch - 1) / recipe.epochs, epoch / recipe.epochs)
        stage = f"Epoch {epoch} of {recipe.epochs}"
        point = {"epoch": float(epoch), **_epoch(data, train, validation, learn, report, stage)}
        curve.append(point)
        report(Step(1, stage, log=_describe(point), curve=point))
        if recipe.keep_best_epoch and point is min(curve, key=lambda seen: seen["validation_loss"]):
            best_epoch, best_weights = epoch, copy.deepcopy(network.state_dict())
        if recipe.patience and epoch >= recipe.min_epochs and epoch - best_epoch >= recipe.patience:
            break
    if best_weights:
        network.load_state_dict(best_weights)
        progress(Step(1, "Trained", log=f"Kept epoch {best_epoch}, which had the lowest validation loss."))
    network.eval()
    return curve


def _optimiser(data: TrainingData) -> Optimizer:
    recipe, parameters = data.recipe, data.network.parameters()
    if recipe.optimiser == "sgd":
        return SGD(parameters, recipe.learning_rate, recipe.momentum, weight_decay=recipe.weight_decay)
    return Adam(parameters, recipe.learning_rate, (recipe.momentum, 0.999), weight_decay=recipe.weight_decay)


def _batches(rows: Tensor, size: int) -> list[Tensor]:
    # Batch normalisation cannot train on one example. Shuffling leaves out another each epoch.
    return [batch for batch in rows[torch.randperm(len(rows))].split(size) if len(batch) > 1]


def _epoch(
    data: TrainingData,
    train: Tensor,
    validation: Tensor,
    learn: Callable[[Tensor], None],
    progress: Progress,
    stage: str,
) -> dict[str, float]:
    network, size = data.network, data.recipe.batch_size
    phases = (
        ("train", _batches(train, size), 0.0, 0.94),
        ("validation", list(validation.split(size)), 0.94, 1),
    )
    point: dict[str, float] = {}
    for phase, batches, start, end in phases:
        network.train(phase == "train")
        loss_sum = correct = 0.0
        for done, rows in enumerate(batches):
            within(progress, start, end)(Step(done / len(batches), stage))
            with torch.set_grad_enabled(network.training):
                output = network(data.visual(rows), data.weather[rows])
                loss = network.loss(output, data.targets[rows])
            if network.training:
                learn(loss)
            loss_sum += loss.item() * len(rows)
            correct += _count_correct(output, data.targets[rows])
        if not math.isfinite(loss_sum):
            raise InputError("Training diverged: the loss is no longer a number. Try another seed or preset.")
        count = sum(map(len, batches))
        point |= {f"{phase}_loss": loss_sum / count, f"{phase}_accuracy": correct / count}
    return point


def _count_correct(output: Output, targets: Tensor) -> int:
    return int((torch.stack(output.logits).softmax(dim=2).sum(dim=0).argmax(dim=1) == targets).sum())


def _describe(point: dict[str, float]) -> str:
    return (
        "Epoch {epoch:.0f}: loss {train_loss:.3f}, accuracy {train_accuracy:.3f}; "
        "validation loss {validation_loss:.3f}, accuracy {validation_accuracy:.3f}"
    ).format(**point)

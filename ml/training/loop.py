"""The one training loop."""

import copy
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.optim import SGD, Adam, Optimizer

from ml.device import best_device, half_type
from ml.errors import InputError
from ml.machine import cores
from ml.networks.base import Output
from ml.networks.catalog import Recipe
from ml.progress import Progress, Step, within
from ml.streams import ahead
from ml.training.checkpoint import Checkpoint, Curve
from ml.training.data import TrainingData


def learning_rate_factor(recipe: Recipe, epochs_done: float) -> float:
    if recipe.schedule == "cosine":
        return (1 + math.cos(math.pi * epochs_done / recipe.epochs)) / 2
    return recipe.milestone_factor ** sum(epochs_done >= milestone for milestone in recipe.milestones)


class Trainer:
    """All chance in an epoch follows from the seed and its number, so a resumed run is the same run."""

    def __init__(self, data: TrainingData, targets: Tensor, seed: int) -> None:
        self.data, self.network, self.recipe, self.seed = data, data.network, data.recipe, seed
        self.targets, self.weather = targets.to(best_device()), data.weather.to(best_device())
        self.optimiser = _optimiser(data)
        self.scaler = torch.GradScaler(best_device().type, enabled=half_type() == torch.float16)

    def fit(self, train: Tensor, validation: Tensor, saved_at: Path, progress: Progress) -> Curve:
        """Train on the rows `train`. Gives the losses and accuracies of each epoch."""
        recipe, state = self.recipe, Checkpoint(saved_at, self.network, self.optimiser)
        state.restore()
        curve = state.curve
        if curve:
            progress(Step(len(curve) / recipe.epochs, "Resuming", log=f"Resumed after epoch {len(curve)}."))
        while not self._is_finished(curve):
            epoch = len(curve) + 1
            report = within(progress, (epoch - 1) / recipe.epochs, epoch / recipe.epochs)
            point = {
                "epoch": float(epoch),
                **self.run_epoch(epoch, "train", train, within(report, 0, 0.94)),
                **self.run_epoch(epoch, "validation", validation, within(report, 0.94, 1)),
            }
            curve.append(point)
            if recipe.keep_best_epoch and _best_epoch(curve) == epoch:
                state.best_weights = copy.deepcopy(self.network.state_dict())
            state.save(even_if_early=self._is_finished(curve))
            report(Step(1, self._stage(epoch), log=_describe(point), curve=point))
        if state.best_weights:
            self.network.load_state_dict(state.best_weights)
            log = f"Kept epoch {_best_epoch(curve)}, which had the lowest validation loss."
            progress(Step(1, "Trained", log=log))
        self.network.eval()
        return curve

    def run_epoch(self, epoch: int, phase: str, rows: Tensor, progress: Progress) -> dict[str, float]:
        network, learns = self.network, phase == "train"
        torch.manual_seed(int(np.random.default_rng([self.seed, epoch]).integers(2**31)))
        shuffled = rows[torch.randperm(len(rows))] if learns else rows
        # Batch normalisation cannot train on one example. Shuffling leaves out another each epoch.
        batches = [batch for batch in shuffled.split(self.recipe.batch_size) if len(batch) > learns]

        def fetch(step: int) -> tuple[Tensor, Tensor]:
            seed = (self.seed, epoch, step) if learns else None
            return batches[step], self.data.fetch(batches[step], seed)

        network.train(learns)
        # Summed on the device, since reading a number back would make a GPU wait at every step.
        totals = torch.zeros(2, device=best_device())
        for step, (batch, fetched) in enumerate(ahead(fetch, range(len(batches)), max(cores() // 2, 1))):
            progress(Step(step / len(batches), self._stage(epoch)))
            batch = batch.to(best_device(), non_blocking=True)
            with torch.set_grad_enabled(learns):
                output = network(self.data.visual(fetched), self.weather[batch])
                loss = network.loss(output, self.targets[batch])
            if learns:
                self._learn(loss, epochs_done=epoch - 1 + step / len(batches))
            totals += torch.stack([loss.detach() * len(batch), _count_correct(output, self.targets[batch])])
        mean_loss, accuracy = (totals / sum(map(len, batches))).tolist()
        if not math.isfinite(mean_loss):
            raise InputError("Training diverged: the loss is no longer a number. Try another seed or preset.")
        return {f"{phase}_loss": mean_loss, f"{phase}_accuracy": accuracy}

    def _learn(self, loss: Tensor, epochs_done: float) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = self.recipe.learning_rate * learning_rate_factor(self.recipe, epochs_done)
        self.optimiser.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.network.constrain()

    def _is_finished(self, curve: Curve) -> bool:
        recipe = self.recipe
        if recipe.patience and len(curve) >= max(recipe.min_epochs, 1):
            return len(curve) >= min(_best_epoch(curve) + recipe.patience, recipe.epochs)
        return len(curve) >= recipe.epochs

    def _stage(self, epoch: int) -> str:
        return f"Epoch {epoch} of {self.recipe.epochs}"


def _optimiser(data: TrainingData) -> Optimizer:
    recipe, parameters = data.recipe, data.network.parameters()
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimiser == "sgd":
        # Fused, it would leave its momentum unset if float16's scaler skipped the first step.
        return SGD(parameters, rate, recipe.momentum, weight_decay=decay, fused=half_type() != torch.float16)
    return Adam(parameters, rate, (recipe.momentum, 0.999), weight_decay=decay, fused=True)


def _best_epoch(curve: Curve) -> int:
    return int(min(curve, key=lambda point: point["validation_loss"])["epoch"])


def _count_correct(output: Output, targets: Tensor) -> Tensor:
    return (torch.stack(output.logits).softmax(dim=2).sum(dim=0).argmax(dim=1) == targets).sum()


def _describe(point: dict[str, float]) -> str:
    return (
        "Epoch {epoch:.0f}: loss {train_loss:.3f}, accuracy {train_accuracy:.3f}; "
        "validation loss {validation_loss:.3f}, accuracy {validation_accuracy:.3f}"
    ).format(**point)

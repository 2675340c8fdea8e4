"""The best model for this machine: try the candidates that fit the time, and keep the best on validation."""

import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ml.device import device_name, mixed_precision
from ml.errors import InputError
from ml.inference.choosing import MAX_CHECKED
from ml.networks.base import Network
from ml.networks.catalog import MOBILENET, Plan, Recipe, ensemble_of, plan_for
from ml.progress import Progress, Step, part_of, within
from ml.training.calibration import is_clearly_lower
from ml.training.classifier import MAX_SVM_ROWS
from ml.training.data import named_parts, to_images
from ml.training.evaluation import likeliest
from ml.training.examples import Splits
from ml.training.learning import (
    MAX_VALIDATED,
    Learnt,
    Workshop,
    learn,
    memory_as_input_error,
    new_network,
    shown_examples,
    some_with_copies,
)

TIMED_PIXELS = 4 * 224**2
# Building, exporting and timing the forms, which depend little on the number of pictures.
FIXED_PASSES, FIXED_SECONDS = 200, 25
# Decoding one picture. Large files take longer, which the clock shows before the next candidate starts.
READING_SECONDS = 0.004
# Choosing an SVM at its largest, without weather.
SVM_SECONDS = 50
SAFETY = 1.15


def candidates(is_sandstorm: bool) -> list[Plan]:
    """The quickest first, so that there is always a result, and then the most promising."""
    light = Plan("Ensemble of MobileNetV3 alone", "ensemble", "quick", ensemble_of(MOBILENET))
    presets = ("paper", "quick") if device_name() == "GPU" else ("quick",)
    trained = ("finetuned", "macnn" if is_sandstorm else "mmfn")
    frozen = [light, plan_for("ensemble", "quick"), plan_for("ensemble", "paper")]
    return frozen + [plan_for(network, preset) for preset in presets for network in trained]


class Trial(NamedTuple):
    learnt: Learnt
    # On the validation pictures, and on a copy of each from another camera.
    losses: np.ndarray
    groups: list[str]
    finishing_seconds: float
    row: dict[str, Any]

    def beats(self, earlier: Trial) -> bool:
        """More members help more often than not, but by too little for a small validation set to show."""
        if self.learnt.card.network == earlier.learnt.card.network == "ensemble":
            return not is_clearly_lower(earlier.losses, self.losses, self.groups)
        return is_clearly_lower(self.losses, earlier.losses, self.groups)


def best_within(seconds: float, splits: Splits, workshop: Workshop, progress: Progress) -> Learnt:
    started, rows, best = time.monotonic(), list[dict[str, Any]](), None
    bar = _OnlyForwards(progress)
    for plan in candidates(any(one.label == "sandstorm" for one in splits.train)):
        bar(Step(0, f"Timing {plan.title}"))
        network = new_network(plan, splits.train, workshop.seed)
        learning, finishing = _estimate(network.eval(), plan.recipe, splits, workshop)
        used = time.monotonic() - started
        rows.append(row := {"title": plan.title, "is_chosen": False})
        if best and used + SAFETY * (learning + max(finishing, best.finishing_seconds)) > seconds:
            row["skipped"] = f"It needs about {(learning + finishing) / 60:.1f} minutes."
        else:
            report = part_of(bar, min(used / seconds, 1), min((used + learning) / seconds, 1), plan.title)
            try:
                trial = Trial(*_try(plan, network, splits, workshop, row, report), finishing, row)
            except InputError as error:
                row["skipped"] = str(error)
            else:
                row["seconds"] = time.monotonic() - started - used
                best = trial if best is None or trial.beats(best) else best
                del trial
        # A loser must not hold its memory while the next is built.
        del network
        bar(Step(0, plan.title, log=_describe(row)))
    if best is None:
        raise InputError(rows[0]["skipped"])
    best.row["is_chosen"] = True
    progress(Step(1, "Chosen", log=f"Recommended: {best.row['title']}."))
    return replace(best.learnt, card=replace(best.learnt.card, candidates=rows))


@dataclass
class _OnlyForwards:
    """A candidate that beats its estimate would otherwise send the bar back."""

    progress: Progress
    reached: float = 0

    def __call__(self, step: Step) -> None:
        self.reached = max(self.reached, step.fraction)
        self.progress(replace(step, fraction=self.reached))


@memory_as_input_error()
def _try(
    plan: Plan, network: Network, splits: Splits, workshop: Workshop, row: dict[str, Any], progress: Progress
) -> tuple[Learnt, np.ndarray, list[str]]:
    learnt = learn(plan, splits.train, splits.validation, workshop, within(progress, 0, 0.9), network)
    examples = some_with_copies(splits.validation, MAX_VALIDATED)
    given = learnt.probabilities(learnt.trained, examples, workshop, within(progress, 0.9, 1))
    pairs = list(zip(examples, given, strict=True))
    losses = -np.log([max(shares[one.label], 1e-6) for one, shares in pairs])
    row["accuracy"] = float(np.mean([one.label == likeliest(shares) for one, shares in pairs]))
    row["log_loss"] = float(losses.mean())
    return learnt, losses, [one.group_name for one in examples]


def _estimate(network: Network, recipe: Recipe, splits: Splits, workshop: Workshop) -> tuple[float, float]:
    """Seconds to try a candidate, and to finish it if it wins, from timing its unfilled network."""
    images = to_images(np.zeros((TIMED_PIXELS // recipe.crop**2, recipe.crop, recipe.crop, 3), np.uint8))
    shown = [*shown_examples(recipe, splits.train), *some_with_copies(splits.validation, MAX_VALIDATED)]
    if recipe.frozen_encoder:
        parts = {name: _seconds(part, images) for name, part in named_parts(network, recipe).items()}
        each = sum(parts.values())
        missing = {name: sum(not workshop.cache.has(name, one) for one in shown) for name in parts}
        learning = sum(parts[name] * missing[name] for name in parts)
        learning += READING_SECONDS * max(missing.values())
        learning += 0.2 * each * recipe.epochs * len(splits.train)
    else:
        each = _seconds(lambda batch: network.encode(batch).visual, images)
        learning = each * len(shown) * (3.5 * recipe.epochs + 1) + READING_SECONDS * len(shown)
    if network.feature_blocks:
        has_weather = any(one.weather for one in splits.train)
        learning += (
            SVM_SECONDS * (1 + 2 * has_weather) * min(len(shown) * (1 + has_weather) / MAX_SVM_ROWS, 1) ** 2
        )
    passes = FIXED_PASSES + 3 * min(len(splits.validation), MAX_CHECKED) + len(splits.test)
    return FIXED_SECONDS + learning, FIXED_SECONDS + each * passes + READING_SECONDS * len(splits.test)


@torch.no_grad()
def _seconds(encode: Callable[[Tensor], Tensor], images: Tensor) -> float:
    with mixed_precision():
        run = partial(encode, images)
        return min(timeit.repeat(lambda: run().cpu(), number=1, repeat=3)) / len(images)


def _describe(row: dict[str, Any]) -> str:
    if "skipped" in row:
        return "{title} was not tried. {skipped}".format(**row)
    return "{title}: validation accuracy {accuracy:.3f}, log loss {log_loss:.3f}.".format(**row)

"""Carrying out one plan on training and validation pictures. Runs, folds and studies all go through here."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ml.device import best_device, device_name
from ml.errors import InputError
from ml.files import replacing
from ml.networks.base import Network, build_network
from ml.networks.catalog import Plan, Recipe
from ml.progress import Progress, Step, silent, within
from ml.tasks import CLASSES
from ml.training.cache import EncodingCache
from ml.training.card import Card
from ml.training.classifier import MAX_SVM_ROWS, fit_classifier, svm_rows
from ml.training.data import BATCH, TrainingData, to_images
from ml.training.evaluation import evaluate
from ml.training.examples import Example, Splits
from ml.training.loop import Trainer
from ml.training.pixels import camera_copies, read_centre
from ml.training.splits import some_of
from ml.training.svm import Choice
from ml.training.trained import Trained
from ml.training.weather import describe_weather, weather_ranges

LOOKED_OVER, MAX_VALIDATED = 200, 3000


@dataclass(frozen=True)
class Workshop:
    """`folder` holds checkpoints: given the same one again, work goes on where it stopped."""

    folder: Path
    cache: EncodingCache
    seed: int = 0
    weights_folder: Path | None = None
    snapshot: str = ""

    def checkpoint(self, plan: Plan, train: Sequence[Example]) -> Path:
        described = ascii([plan, self.seed, [(one.path, one.label, one.weather) for one in train]])
        return self.folder / f"{hashlib.sha256(described.encode()).hexdigest()}.checkpoint"

    def remembered(self, name: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """What `work` gave before an interruption, or else what it gives now."""
        path = self.folder / f"{hashlib.sha256(name.encode()).hexdigest()}.json"
        if not path.exists():
            with replacing(path) as partial:
                partial.write_text(json.dumps(work()))
        return json.loads(path.read_bytes())


@dataclass
class Learnt:
    """A model that has not been fitted to its validation pictures."""

    card: Card
    trained: Trained
    choice: Choice | None
    data: TrainingData
    targets: Tensor

    def finished(self) -> Trained:
        if not (self.choice and self.data.recipe.refit):
            return self.trained
        torch.manual_seed(self.card.seed)
        everything = svm_rows(self.data, self.targets, torch.arange(len(self.targets)), silent)
        return Trained(self.trained.network, self.choice.fit(everything), self.trained.temperature)

    @torch.no_grad()
    def probabilities(
        self, trained: Trained, examples: Sequence[Example], workshop: Workshop, progress: Progress
    ) -> list[dict[str, float]]:
        data = TrainingData(trained.network, self.data.recipe, examples, self.card.weather_ranges)
        data.load(workshop.cache, workshop.folder, within(progress, 0, 0.5))
        rows: list[list[float]] = []
        for batch in torch.arange(len(examples)).split(BATCH):
            within(progress, 0.5, 1)(Step(len(rows) / len(examples), "Scoring"))
            weather = data.weather[batch].to(best_device())
            rows += trained.judge(data.visual(data.fetch(batch)), weather).tolist()
        return [dict(zip(self.card.classes, row, strict=True)) for row in rows]


def shown_examples(
    recipe: Recipe, examples: Sequence[Example], most: int = MAX_SVM_ROWS
) -> Sequence[Example]:
    """Where only the SVM learns, pictures beyond the `most` that it takes are not worth encoding."""
    if recipe.epochs:
        return examples
    return some_with_copies(examples, most) if recipe.other_cameras else some_of(examples, most)


def some_with_copies(examples: Sequence[Example], most: int) -> list[Example]:
    pictures = some_of(examples, most * 2 // 3)
    return pictures + camera_copies(some_of(pictures, most - len(pictures)))


def new_network(plan: Plan, train: Sequence[Example], seed: int) -> Network:
    """Without its pretrained weights."""
    torch.manual_seed(seed)
    return build_network(plan.network, len({one.label for one in train}), plan.recipe.options, best_device())


def learn(
    plan: Plan,
    train: Sequence[Example],
    validation: Sequence[Example],
    workshop: Workshop,
    progress: Progress,
    network: Network | None = None,
) -> Learnt:
    """`network` is the plan's `new_network`, if the caller has built it already."""
    recipe, counts = plan.recipe, Counter(example.label for example in train)
    classes = [key for key in CLASSES if key in counts]
    ranges = weather_ranges(train) if plan.uses_weather else {}
    if plan.uses_weather:
        progress(Step(0, "Building the network", log=describe_weather(train, ranges)))
    network = new_network(plan, train, workshop.seed) if network is None else network
    network.load_pretrained(workshop.weights_folder)
    some = train[:: max(len(train) // LOOKED_OVER, 1)]
    network.look_over(lambda: to_images(np.stack([read_centre(one, recipe) for one in some])))
    loading, fitting, classifying = _phases(network, recipe, progress)

    seen, held = shown_examples(recipe, train), shown_examples(recipe, validation, MAX_VALIDATED)
    data = TrainingData(network, recipe, [*seen, *held], ranges)
    data.load(workshop.cache, workshop.folder, loading)
    targets = torch.tensor([classes.index(example.label) for example in data.examples])
    train_rows, validation_rows = torch.arange(len(targets)).split([len(seen), len(held)])
    curve = []
    if recipe.epochs:
        trainer = Trainer(data, targets, workshop.seed)
        curve = trainer.fit(train_rows, validation_rows, workshop.checkpoint(plan, train), fitting)
    torch.manual_seed(workshop.seed)
    classifier = fit_classifier(data, targets, train_rows, validation_rows, classifying)
    classifying(Step(1, "Calibrated", log=f"{classifier}."))
    card = Card(
        network=plan.network,
        preset=plan.preset,
        recipe=asdict(recipe),
        classes=classes,
        weather_ranges=ranges,
        classifier=str(classifier),
        temperature=classifier.temperature,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        seed=workshop.seed,
        snapshot=workshop.snapshot,
        device=device_name(),
        curve=curve,
        examples={key: counts[key] for key in classes},
    )
    return Learnt(card, Trained(network, classifier.svm, card.temperature), classifier.choice, data, targets)


@contextmanager
def memory_as_input_error() -> Iterator[None]:
    """So that one plan which is too large costs only itself."""
    try:
        yield
    except torch.OutOfMemoryError, MemoryError:
        raise InputError("It needs more memory than this machine has.") from None


@memory_as_input_error()
def try_out(
    plan: Plan, splits: Splits, workshop: Workshop, progress: Progress
) -> tuple[Learnt, dict[str, Any]]:
    """Learn and score, without making a model to keep."""
    learnt = learn(plan, splits.train, splits.validation, workshop, within(progress, 0, 0.85))
    given = learnt.probabilities(learnt.finished(), splits.test, workshop, within(progress, 0.85, 1))
    # A study's checkpoints would add up to many gigabytes.
    workshop.checkpoint(plan, splits.train).unlink(missing_ok=True)
    return learnt, evaluate(splits.test, given)


def _phases(network: Network, recipe: Recipe, progress: Progress) -> list[Progress]:
    """Share the progress bar by rough cost, counted in passes of a picture through the encoder."""
    reading, encoding = (1.0, 0.02) if recipe.frozen_encoder else (0.1, 1.0)
    costs = [reading, 3 * encoding * recipe.epochs, (encoding + 0.1) * (1 if network.feature_blocks else 0.2)]
    edges = [total / sum(costs) for total in accumulate(costs, initial=0.0)]
    return [within(progress, start, end) for start, end in pairwise(edges)]

"""A whole run: learn, speed up, test, save."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ml.device import device_name, half_type
from ml.inference.choosing import speed_up
from ml.networks.catalog import AUTO, AUTO_MINUTES, NETWORKS, Plan, Recipe, plan_for
from ml.progress import Progress, Step, silent, within
from ml.training.auto import best_within
from ml.training.cache import EncodingCache
from ml.training.card import Card
from ml.training.evaluation import evaluate
from ml.training.examples import Example, Prediction, Splits
from ml.training.folds import cross_validate
from ml.training.learning import Learnt, Workshop, learn
from ml.training.model import Model


@dataclass(frozen=True)
class RunConfig:
    """Without a `preset`, a GPU takes `paper` and a CPU `quick`. `snapshot` names the data for the card.

    Given the same `work_folder` again, an interrupted run resumes. `cache_file` may serve many runs.
    """

    network: str
    preset: str | None = None
    epochs: int | None = None
    seed: int = 0
    snapshot: str = ""
    weights_folder: Path | None = None
    folds: int = 0
    minutes: float = AUTO_MINUTES
    work_folder: Path | None = None
    cache_file: Path | None = None

    @property
    def chosen_preset(self) -> str:
        return self.preset or ("paper" if device_name() == "GPU" else "quick")

    def with_epochs(self, plan: Plan) -> Plan:
        epochs = plan.recipe.epochs and (self.epochs or plan.recipe.epochs)
        return replace(plan, recipe=replace(plan.recipe, epochs=epochs))

    @contextmanager
    def workshop(self) -> Iterator[Workshop]:
        with tempfile.TemporaryDirectory() as passing:
            folder = self.work_folder or Path(passing)
            folder.mkdir(parents=True, exist_ok=True)
            with closing(EncodingCache(self.cache_file or folder / "encodings.sqlite3")) as cache:
                yield Workshop(folder, cache, self.seed, self.weights_folder, self.snapshot)


def train(
    config: RunConfig, splits: Splits, out: Path, progress: Progress = silent
) -> tuple[Card, list[Prediction]]:
    """Write a model into the folder `out`. Gives its card and its predictions for `splits.test`."""
    out.mkdir(parents=True, exist_ok=True)
    learning = 0.75 / (1 + config.folds)
    with config.workshop() as workshop:
        learnt = _learn(config, splits, workshop, within(progress, 0, learning))
        card = learnt.card
        plan = Plan(NETWORKS[card.network].title, card.network, card.preset, Recipe(**card.recipe))
        folds = cross_validate(plan, splits, config.folds, workshop, within(progress, learning, 0.75))
    trained = learnt.finished()
    trained.save(out)
    card = speed_up(
        card, trained, learnt.trained, splits.train, splits.validation, out, within(progress, 0.75, 0.9)
    )
    card.save(out)
    card, predictions = score(out, splits.test, within(progress, 0.9, 1))
    card = replace(card, metrics=card.metrics | {"folds": folds})
    card.save(out)
    return card, predictions


def score(folder: Path, examples: Sequence[Example], progress: Progress) -> tuple[Card, list[Prediction]]:
    """Test a saved model in the form that it will predict in. Gives its card with the metrics."""
    model, predictions = Model.load(folder), []
    for prediction in model.predict(examples):
        predictions.append(prediction)
        progress(Step(len(predictions) / len(examples), "Testing"))
    metrics = evaluate(examples, [one.probabilities for one in predictions])
    summary = "On {test_images:,} test images: accuracy {accuracy:.3f}, weighted F1 {weighted_f1:.3f}."
    progress(Step(1, "Saving", log=summary.format(**metrics)))
    return replace(model.card, metrics=metrics), predictions


def _learn(config: RunConfig, splits: Splits, workshop: Workshop, progress: Progress) -> Learnt:
    machine = f"on the {device_name()} in {str(half_type() or 'float32').removeprefix('torch.')}"
    if config.network == AUTO:
        progress(Step(0, "Starting", log=f"The best that fits in {config.minutes:g} minutes, {machine}."))
        return best_within(60 * config.minutes, splits, workshop, progress)
    plan = config.with_epochs(plan_for(config.network, config.chosen_preset))
    progress(Step(0, "Building the network", log=f"{plan.title} preset, {machine}."))
    return learn(plan, splits.train, splits.validation, workshop, progress)

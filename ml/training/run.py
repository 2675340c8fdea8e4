"""A whole run: train, fit the classifier, test, save."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path

import torch

from ml.device import best_device
from ml.networks.base import Network, build_network
from ml.networks.catalog import NETWORKS, Recipe
from ml.progress import Progress, Step, silent, within
from ml.tasks import CLASSES
from ml.training.classifier import fit_classifier
from ml.training.data import TrainingData
from ml.training.evaluation import evaluate
from ml.training.examples import (
    WEATHER_VARIABLES,
    Example,
    Prediction,
    WeatherRanges,
    scale_weather,
    weather_ranges,
)
from ml.training.loop import fit
from ml.training.model import Card, Model


@dataclass(frozen=True)
class RunConfig:
    """Without a `preset`, a GPU takes `paper` and a CPU `quick`. `snapshot` names the data for the card."""

    network: str
    preset: str | None = None
    epochs: int | None = None
    seed: int = 0
    snapshot: str = ""
    weights_folder: Path | None = None


@dataclass(frozen=True)
class Splits:
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]


def train(
    config: RunConfig, splits: Splits, out: Path, progress: Progress = silent
) -> tuple[Card, list[Prediction]]:
    """Write a model into the folder `out`. Gives its card and its predictions for `splits.test`."""
    device, entry = best_device(), NETWORKS[config.network]
    preset = config.preset or ("paper" if device.type == "cuda" else "quick")
    recipe = entry.presets[preset]
    recipe = replace(recipe, epochs=config.epochs or recipe.epochs)
    classes = [key for key in CLASSES if any(example.label == key for example in splits.train)]
    ranges = weather_ranges(splits.train) if entry.uses_weather else {}
    out.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(config.seed)
    progress(Step(0, "Building the network", log=f"{entry.title}, {preset} preset, on the {_name(device)}."))
    if entry.uses_weather:
        progress(Step(0, "Building the network", log=_describe_weather(splits.train, ranges)))
    network = build_network(config.network, len(classes), recipe.options, device)
    network.load_pretrained(config.weights_folder)
    loading, fitting, classifying, testing = _phases(network, recipe, splits, progress)

    examples = [*splits.train, *splits.validation]
    targets = [classes.index(example.label) for example in examples]
    data = TrainingData(network, recipe, scale_weather(examples, ranges), targets)
    data.load(examples, out, loading)
    train_rows, validation_rows = torch.arange(len(examples)).split(
        [len(splits.train), len(splits.validation)]
    )
    curve = fit(data, train_rows, validation_rows, fitting)
    classifier = fit_classifier(data, train_rows, validation_rows, classifying)
    classifying(Step(1, "Testing", log=f"{classifier.description}."))

    card = Card(
        network=config.network,
        preset=preset,
        recipe=asdict(recipe),
        classes=classes,
        weather_ranges=ranges,
        classifier=classifier.description,
        temperature=classifier.temperature,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        seed=config.seed,
        snapshot=config.snapshot,
        device=_name(device),
        curve=curve,
    )
    model = Model(card, network, classifier.svm)
    predictions = _test(model, splits.test, testing)
    model.save(out)
    return model.card, predictions


def _describe_weather(examples: Sequence[Example], ranges: WeatherRanges) -> str:
    measured = [
        name for name in WEATHER_VARIABLES if any(one.weather.get(name) is not None for one in examples)
    ]
    text = f"Weather used: {', '.join(ranges) or 'none'}."
    if unused := [name for name in measured if name not in ranges]:
        text += f" Left out, as it is constant or some class mostly lacks it: {', '.join(unused)}."
    return text


def _name(device: torch.device) -> str:
    return "GPU" if device.type == "cuda" else "CPU"


def _test(model: Model, examples: Sequence[Example], progress: Progress) -> list[Prediction]:
    predictions: list[Prediction] = []
    for prediction in model.predict(examples):
        predictions.append(prediction)
        progress(Step(len(predictions) / len(examples), "Testing"))
    metrics = evaluate([example.label for example in examples], [one.label for one in predictions])
    model.card = replace(model.card, metrics=metrics)
    summary = "On {test_images:,} test images: accuracy {accuracy:.3f}, weighted F1 {weighted_f1:.3f}."
    progress(Step(1, "Saving", log=summary.format(**metrics)))
    return predictions


def _phases(network: Network, recipe: Recipe, splits: Splits, progress: Progress) -> list[Progress]:
    """Share the progress bar by rough cost, counted in passes of one picture through the encoder."""
    train, validation = len(splits.train), len(splits.validation)
    reading, encoding = (1.0, 0.02) if recipe.frozen_encoder else (0.1, 1.0)
    costs = [
        reading * (train + validation),
        encoding * (3 * train + validation) * recipe.epochs,
        encoding * validation + (encoding + 0.1) * train * bool(network.feature_blocks),
        len(splits.test),
    ]
    edges = [total / sum(costs) for total in accumulate(costs, initial=0.0)]
    return [within(progress, start, end) for start, end in pairwise(edges)]

"""A trained model, and its two files: model.safetensors and model.json."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from ml.device import best_device
from ml.errors import InputError
from ml.networks.base import Network, build_network
from ml.training.data import INFERENCE_BATCH, centre_crop, read_pixels
from ml.training.examples import Example, Prediction, WeatherRanges, scale_weather
from ml.training.svm import Svm

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Card:
    """All that is needed to use the weights, and to know where they came from."""

    network: str
    preset: str
    recipe: dict[str, Any]
    classes: list[str]
    weather_ranges: WeatherRanges
    classifier: str
    temperature: float
    parameters: int
    seed: int
    snapshot: str
    device: str
    curve: list[dict[str, float]]
    metrics: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION


@dataclass
class Model:
    card: Card
    network: Network
    svm: Svm | None

    def predict(self, examples: Sequence[Example]) -> Iterator[Prediction]:
        for start in range(0, len(examples), INFERENCE_BATCH):
            yield from self._predict_batch(examples[start : start + INFERENCE_BATCH])

    @torch.no_grad()
    def _predict_batch(self, examples: Sequence[Example]) -> list[Prediction]:
        card = self.card
        pixels = centre_crop(read_pixels(examples, card.recipe["resize"]), card.recipe["crop"])
        visual, attention = self.network.encode_pixels(pixels)
        weather = torch.from_numpy(scale_weather(examples, card.weather_ranges)).to(visual.device)
        output = self.network(visual, weather)
        scores = self.svm.scores(output.features.cpu()) if self.svm else output.logits[0].cpu()
        probabilities = (scores.double() / card.temperature).softmax(dim=1)
        return [
            Prediction(
                card.classes[int(row.argmax())],
                dict(zip(card.classes, row.tolist(), strict=True)),
                maps.numpy(),
                {
                    name: value
                    for name in card.weather_ranges
                    if (value := example.weather.get(name)) is not None
                },
            )
            for example, row, maps in zip(examples, probabilities, attention.cpu(), strict=True)
        ]

    def save(self, folder: Path) -> None:
        parts = {"network": self.network.state_dict(), "svm": vars(self.svm) if self.svm else {}}
        tensors = {f"{part}.{name}": value for part, named in parts.items() for name, value in named.items()}
        save_file(
            {name: value.cpu().contiguous() for name, value in tensors.items()}, folder / "model.safetensors"
        )
        (folder / "model.json").write_text(json.dumps(asdict(self.card), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            fields = json.loads((folder / "model.json").read_text(encoding="utf-8"))
            tensors = load_file(folder / "model.safetensors")
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(f"The model's files are missing or damaged: {error}") from None
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError("This model was written by a later release. Upgrade skysift to use it.")
        card = Card(**fields)
        network = build_network(card.network, len(card.classes), card.recipe["options"], best_device())
        network.load_state_dict(_part(tensors, "network."))
        svm = _part(tensors, "svm.")
        return cls(card, network.eval(), Svm(**svm) if svm else None)


def _part(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

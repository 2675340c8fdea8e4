"""model.json: all that is needed to use the weights, and to know where they came from. Free of torch."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from ml.errors import InputError
from ml.files import replacing
from ml.training.weather import WeatherRanges

FORMAT_VERSION = 2
CARD_FILE, WEIGHTS_FILE, ONNX_FILE = "model.json", "model.safetensors", "model.onnx"


@dataclass(frozen=True)
class Card:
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
    # Format 2 added the next four.
    examples: dict[str, int] = field(default_factory=dict)  # Training pictures by class.
    candidates: list[dict[str, Any]] = field(default_factory=list)  # What `auto` tried.
    forms: list[dict[str, Any]] = field(default_factory=list)  # Ways to run it, the fastest first.
    processor_flags: list[str] = field(default_factory=list)  # Of the machine that timed the forms.
    format_version: int = FORMAT_VERSION

    def save(self, folder: Path) -> None:
        with replacing(folder / CARD_FILE) as partial:
            partial.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            fields = json.loads((folder / CARD_FILE).read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError("This model was written by a later release. Upgrade skysift to use it.")
            return cls(**fields | {"format_version": FORMAT_VERSION})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(error) from None


def damaged(error: Exception) -> InputError:
    return InputError(f"The model's files are missing or damaged: {error}")

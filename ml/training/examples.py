"""What training and prediction take in and give back. Free of torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

# A variable that is left out, or None, is absent.
Weather = Mapping[str, float | None]


@dataclass(frozen=True)
class Example:
    path: Path
    weather: Weather = field(default_factory=dict)
    label: str = ""
    # What the probe's encoder makes of the picture, if that is known already.
    encoding: np.ndarray | None = field(default=None, compare=False)
    # Shared by pictures that are too alike to part, such as one camera's on one day.
    group: str = ""
    station: str = ""
    # A test picture that is too like a training picture to count.
    is_leaked: bool = False
    # To be shown as another camera might have taken it.
    is_camera_copy: bool = False

    @property
    def group_name(self) -> str:
        return self.group or str(self.path)


@dataclass(frozen=True)
class Splits:
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]


@dataclass(frozen=True)
class Prediction:
    label: str
    probabilities: dict[str, float]
    attention: np.ndarray  # (maps, height, width), over the central crop
    weather_used: dict[str, float]
    # Why each variable that the model knows was not used.
    weather_unused: dict[str, str]

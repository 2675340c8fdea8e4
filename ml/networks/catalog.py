"""The networks and their presets. Free of torch, so that the web process can list them."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Recipe:
    """Pictures are squeezed to `resize` pixels square, and the network sees a `crop` of that."""

    resize: int
    crop: int
    epochs: int
    batch_size: int
    optimiser: Literal["sgd", "adam"]
    learning_rate: float
    momentum: float  # For Adam, its first beta.
    weight_decay: float = 0.0
    schedule: Literal["steps", "cosine"] = "steps"
    milestones: tuple[int, ...] = ()
    milestone_factor: float = 0.2
    flip: bool = True
    frozen_encoder: bool = False
    keep_best_epoch: bool = False
    min_epochs: int = 0
    patience: int | None = None
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class NetworkEntry:
    title: str
    summary: str
    task: str | None  # None if it suits both.
    class_path: str
    uses_weather: bool
    attention_names: tuple[str, ...]
    attention_unit: str
    attention_meaning: str
    presets: dict[str, Recipe]


PRESETS = ("paper", "quick")
PROBE_LENGTH = 768
PROBE_RECIPE = Recipe(
    resize=224,
    crop=224,
    epochs=20,
    batch_size=32,
    optimiser="adam",
    learning_rate=0.03,
    momentum=0.9,
    schedule="cosine",
    flip=False,
    frozen_encoder=True,
)
NETWORKS = {
    "mmfn": NetworkEntry(
        title="MMFN",
        summary="for sky types, from the picture and its weather",
        task="sky",
        class_path="ml.networks.mmfn:MMFN",
        uses_weather=True,
        attention_names=("Salient responses",),
        attention_unit="Share of channels",
        attention_meaning="Bright places supplied the most responses to the attentive maps.",
        presets={
            "paper": Recipe(
                resize=252,
                crop=224,
                epochs=50,
                batch_size=32,
                optimiser="sgd",
                learning_rate=3e-4,
                momentum=0.9,
                weight_decay=2e-4,
                milestones=(15, 35),
            ),
            "quick": Recipe(
                resize=224,
                crop=224,
                epochs=8,
                batch_size=32,
                optimiser="sgd",
                learning_rate=0.03,
                momentum=0.9,
                weight_decay=2e-4,
                schedule="cosine",
                flip=False,
                frozen_encoder=True,
            ),
        },
    ),
    "macnn": NetworkEntry(
        title="MA-CNN",
        summary="for sandstorms, from the picture alone",
        task="sandstorm",
        class_path="ml.networks.macnn:MACNN",
        uses_weather=False,
        attention_names=("3×3 stream", "5×5 stream", "7×7 stream"),
        attention_unit="Attention weight",
        attention_meaning="Bright places are those whose features each stream weighted most.",
        presets={
            "paper": Recipe(
                resize=224,
                crop=224,
                epochs=300,
                batch_size=16,
                optimiser="adam",
                learning_rate=1e-4,
                momentum=0.99,
                flip=False,
                keep_best_epoch=True,
                min_epochs=100,
                patience=30,
            ),
            "quick": Recipe(
                resize=72,
                crop=64,
                epochs=30,
                batch_size=16,
                optimiser="adam",
                learning_rate=1e-3,
                momentum=0.9,
                schedule="cosine",
                options={"channels": (16, 32, 64, 128)},
            ),
        },
    ),
    "probe": NetworkEntry(
        title="Probe",
        summary="for either task, and for few labels: a head on frozen DINOv2 features",
        task=None,
        class_path="ml.networks.probe:Probe",
        uses_weather=False,
        attention_names=("Class token",),
        attention_unit="Share of the strongest",
        attention_meaning="Bright places are those that DINOv2's last layer attended to most.",
        presets=dict.fromkeys(PRESETS, PROBE_RECIPE),
    ),
}

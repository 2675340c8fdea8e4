"""The networks and their presets. Free of torch, so that the web process can list them."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np


@dataclass(frozen=True)
class Recipe:
    """Pictures are squeezed to `resize` pixels square, and the network sees a `crop` of that."""

    resize: int
    crop: int
    epochs: int  # None are needed by a network that is all frozen.
    batch_size: int = 32
    optimiser: Literal["sgd", "adam"] = "adam"
    learning_rate: float = 1e-3
    momentum: float = 0.9  # For Adam, its first beta.
    weight_decay: float = 0.0
    schedule: Literal["steps", "cosine"] = "steps"
    milestones: tuple[int, ...] = ()
    milestone_factor: float = 0.2
    flip: bool = True
    # Show pictures as other cameras might have taken them. A frozen encoder sees one such copy of each.
    other_cameras: bool = False
    frozen_encoder: bool = False
    # Once all is chosen, fit the SVM again with the validation pictures added.
    refit: bool = False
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
    backbone: str = ""  # Unless the recipe names its own.
    # For each integer form, how many of the first convolutions stay in floats. Rounding to integers ruins
    # the features of DINOv2, ConvNeXt and MobileNetV3, so they have none.
    integer_forms: tuple[int, ...] = ()
    is_for_studies_only: bool = False

    def named_maps(self, attention: np.ndarray) -> dict[str, list[list[float]]]:
        return dict(zip(self.attention_names, attention.astype(float).round(4).tolist(), strict=True))


def _for_studies(title: str, class_path: str) -> NetworkEntry:
    presets = dict.fromkeys(PRESETS, Recipe(resize=224, crop=224, epochs=0, frozen_encoder=True))
    return NetworkEntry(title, "", None, class_path, True, (), "", "", presets, is_for_studies_only=True)


def ensemble_of(*members: str) -> Recipe:
    frozen = Recipe(resize=224, crop=224, epochs=0, frozen_encoder=True, other_cameras=True, refit=True)
    return replace(frozen, options={"members": members})


def _fine_tuning(weights: str, epochs: int, learning_rate: float) -> Recipe:
    recipe = Recipe(224, 224, epochs, learning_rate=learning_rate, schedule="cosine", other_cameras=True)
    return replace(recipe, options={"weights": weights})


DINO_SMALL, DINO_BASE = "vit_small_patch14_dinov2.lvd142m", "vit_base_patch14_dinov2.lvd142m"
CONVNEXT, MOBILENET, RESNET = "convnext_tiny.fb_in22k", "mobilenetv3_large_100.ra_in1k", "resnet50.tv_in1k"
PRESETS = ("paper", "quick")
AUTO, AUTO_MINUTES = "auto", 15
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
    refit=True,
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
        backbone=RESNET,
        integer_forms=(0, 5),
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
        integer_forms=(0,),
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
        backbone=DINO_SMALL,
        presets=dict.fromkeys(PRESETS, PROBE_RECIPE),
    ),
    "ensemble": NetworkEntry(
        title="Ensemble",
        summary="for either task, and for cameras it has not seen: several frozen networks and the weather",
        task=None,
        class_path="ml.networks.ensemble:Ensemble",
        uses_weather=True,
        attention_names=("Attention",),
        attention_unit="Share of the strongest",
        attention_meaning="Bright places are those that the ensemble's first network attended to most.",
        presets={
            "paper": ensemble_of(DINO_SMALL, CONVNEXT, MOBILENET, DINO_BASE),
            "quick": ensemble_of(DINO_SMALL, CONVNEXT, MOBILENET),
        },
    ),
    "finetuned": NetworkEntry(
        title="Fine-tuned",
        summary="for either task, when predictions must be cheap: a pretrained network, trained whole",
        task=None,
        class_path="ml.networks.pretrained:Pretrained",
        uses_weather=False,
        attention_names=("Evidence",),
        attention_unit="Share of the strongest",
        attention_meaning="Bright places speak most for the predicted class.",
        presets={"paper": _fine_tuning(CONVNEXT, 20, 1e-4), "quick": _fine_tuning(MOBILENET, 8, 5e-4)},
    ),
    "patterns": _for_studies("Binary patterns", "ml.networks.textures:BinaryPatterns"),
    "words": _for_studies("Visual words", "ml.networks.textures:VisualWords"),
}
TRAINABLE = {key: entry for key, entry in NETWORKS.items() if not entry.is_for_studies_only}
MODEL_CHOICES = (AUTO, *TRAINABLE)


@dataclass(frozen=True)
class Plan:
    """One network to train, and how."""

    title: str
    network: str
    preset: str
    recipe: Recipe

    @property
    def uses_weather(self) -> bool:
        return self.recipe.options.get("weather", NETWORKS[self.network].uses_weather) not in ("none", False)


def plan_for(network: str, preset: str, title: str = "", **options: Any) -> Plan:
    entry = NETWORKS[network]
    recipe = replace(entry.presets[preset], options=entry.presets[preset].options | options)
    return Plan(title or f"{entry.title}, {preset}", network, preset, recipe)

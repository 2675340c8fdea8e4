"""The starter, opened for predicting like any other model."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ml.device import best_device, device_name, half_type
from ml.inference.forms import PLAIN
from ml.networks.base import READINGS, Output
from ml.networks.catalog import ensemble_of
from ml.networks.ensemble import Ensemble
from ml.starter.card import BACKBONES, FOLDER, HEAD_FILE
from ml.tasks import SANDSTORM
from ml.training.card import Card
from ml.training.model import Model
from ml.training.trained import Trained

RECIPE = ensemble_of(*BACKBONES)


class Starter(Ensemble):
    def __init__(self, weights_folder: Path | None) -> None:
        super().__init__(len(SANDSTORM.classes), BACKBONES)
        self.load_pretrained(weights_folder)
        length = sum(block.length for block in self.feature_blocks if block != READINGS)
        self.head, self.feature_blocks = nn.Linear(length, len(SANDSTORM.classes)), ()
        self.to(best_device()).to(memory_format=torch.channels_last)

    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        return Output((self.head(visual),), visual)


def load_starter(weights_folder: Path | None = None, folder: Path = FOLDER) -> Model:
    network = Starter(weights_folder)
    network.head.load_state_dict(load_file(folder / HEAD_FILE))
    card = Card(
        network="starter",
        preset="",
        recipe=asdict(RECIPE),
        classes=list(SANDSTORM.class_keys),
        weather_ranges={},
        classifier="Logistic regression",
        temperature=1,
        parameters=sum(one.numel() for one in network.parameters()),
        seed=0,
        snapshot="",
        device=device_name(),
        curve=[],
    )
    form = str(half_type() or PLAIN).removeprefix("torch.")
    return Model(card, form, partial(Trained(network, None, card.temperature).run, is_mixed=True))

import pkgutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.catalog import NETWORKS


class Encoding(NamedTuple):
    visual: Tensor  # (batch, length): all that later layers need from the picture
    attention: Tensor  # (batch, maps, height, width), from 0 to 1


class Output(NamedTuple):
    logits: tuple[Tensor, ...]  # one (batch, classes) for each loss
    features: Tensor  # (batch, length)


class Network(nn.Module, ABC):
    """A classifier in two halves, so that a frozen `encode` need run only once for each picture."""

    # A network that lists the equal blocks of its features is classified by an SVM on them.
    feature_blocks: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def encode(self, images: Tensor) -> Encoding:
        """`images` are RGB from 0 to 1, of shape (batch, 3, height, width)."""

    @abstractmethod
    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        """`weather` is (batch, 4), scaled to [0, 1], and NaN where a value is absent."""

    def loss(self, output: Output, targets: Tensor) -> Tensor:
        return functional.cross_entropy(output.logits[0], targets)

    def load_pretrained(self, folder: Path | None) -> None:
        """Set the starting weights of any pretrained part."""

    def constrain(self) -> None:
        """Put the weights back within their limits after an optimiser step."""

    def encode_pixels(self, pixels: Tensor) -> Encoding:
        """`pixels` are uint8, of shape (batch, height, width, 3)."""
        device = next(self.parameters()).device
        return self.encode(pixels.to(device).permute(0, 3, 1, 2) / 255)


def build_network(name: str, class_count: int, options: dict[str, Any], device: torch.device) -> Network:
    network = pkgutil.resolve_name(NETWORKS[name].class_path)(class_count, **options)
    # Pixels arrive channels-last, which is also the faster layout for convolutions.
    return network.to(device, memory_format=torch.channels_last)

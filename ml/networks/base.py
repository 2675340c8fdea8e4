import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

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


class Block(NamedTuple):
    name: str
    length: int


READINGS = Block("weather", 8)
FrozenParts = dict[str, Callable[[Tensor], Tensor]]


class Network(nn.Module, ABC):
    """A classifier in two halves, so that a frozen `encode` need run only once for each picture."""

    # A network that lists the blocks of its features is classified by an SVM on them.
    feature_blocks: tuple[Block, ...] = ()
    # Whether the blocks' sizes mean something, or come from unrelated networks.
    has_common_scale = True

    @abstractmethod
    def encode(self, images: Tensor) -> Encoding:
        """`images` are RGB from 0 to 1, of shape (batch, 3, height, width)."""

    @abstractmethod
    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        """`weather` is (batch, 4), scaled to [0, 1], and NaN where a value is absent."""

    def frozen_parts(self) -> FrozenParts:
        """Functions of `images` whose results, joined, are `encode`'s `visual`.

        Results are cached by name, so a name must change whenever its function does.
        """
        raise NotImplementedError

    def loss(self, output: Output, targets: Tensor) -> Tensor:
        return functional.cross_entropy(output.logits[0], targets)

    def load_pretrained(self, folder: Path | None) -> None:
        """Set the starting weights of any pretrained part."""

    def look_over(self, some_images: Callable[[], Tensor]) -> None:
        """Learn what needs no labels, from a sample of the training pictures."""

    def constrain(self) -> None:
        """Put the weights back within their limits after an optimiser step."""


def as_images(pixels: Tensor) -> Tensor:
    """From uint8 of shape (batch, height, width, 3)."""
    return pixels.float().permute(0, 3, 1, 2) / 255


def flagged(weather: Tensor, absent: Tensor) -> Tensor:
    """Each value with a flag that is zero when it is present."""
    return torch.cat([weather.masked_fill(absent, 0.5), absent.float()], dim=1)


def with_readings(features: Tensor, weather: Tensor) -> Tensor:
    """The MMFN paper's "+ MI". The flags are faint, or they would outweigh the values."""
    strength = weather.new_tensor([1.0] * 4 + [0.2] * 4)
    return torch.cat([features, flagged(weather, weather.isnan()) * strength], dim=1)


def share_of_strongest(maps: Tensor) -> Tensor:
    return maps / maps.amax(dim=(2, 3), keepdim=True).clamp(min=1e-12)


def build_network(name: str, class_count: int, options: dict[str, Any], device: torch.device) -> Network:
    network = pkgutil.resolve_name(NETWORKS[name].class_path)(class_count, **options)
    # Pixels arrive channels-last, which is also the faster layout for convolutions.
    return network.to(device, memory_format=torch.channels_last)

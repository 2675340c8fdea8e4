"""The multi-stream attention-aware network. docs/models.md lists where it departs from the paper."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from ml.networks.base import Encoding, Network, Output

KERNEL_SIZES = (3, 5, 7)
SLOPE = 0.1


def opponent_colours(images: Tensor) -> Tensor:
    """RGB as brightness, red against blue and green against both, each of about unit spread.

    The change is linear, so the network can learn no more than from RGB. But dust differs from fog by a
    faint tint, which brightness would otherwise swamp for many epochs.
    """
    red, green, blue = images.unbind(dim=1)
    channels = [
        ((red + green + blue) / 3 - 0.5) / 0.25,
        (red - blue) / 0.15,
        (green - (red + blue) / 2) / 0.03,
    ]
    return torch.stack(channels, dim=3).permute(0, 3, 1, 2)


class SpatialAttention(nn.Module):
    """Equation 3: (batch, channels, height, width) to one map of weights, (batch, 1, height, width)."""

    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(2, 1, kernel_size=7, padding=3)

    def forward(self, features: Tensor) -> Tensor:
        pooled = torch.stack([features.mean(dim=1), features.amax(dim=1)], dim=1)
        return self.convolution(pooled).sigmoid()


def block(inputs: int, outputs: int, kernel_size: int) -> nn.Sequential:
    """Equation 2. Leaky ReLU is monotonic, so pooling first gives the same values for less work."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel_size, padding=kernel_size // 2),
        nn.MaxPool2d(2),
        nn.LeakyReLU(SLOPE),
    )


class Stream(nn.Module):
    def __init__(self, kernel_size: int, channels: Sequence[int], attention: bool = True) -> None:
        super().__init__()
        blocks = [block(inputs, outputs, kernel_size) for inputs, outputs in pairwise((3, *channels))]
        for with_dropout in (blocks[1], blocks[-1]):
            with_dropout.append(nn.Dropout2d(0.5))
        self.blocks = nn.Sequential(*blocks)
        self.attention = SpatialAttention() if attention else None

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The attended features joined to the plain ones, and the attention map."""
        features = self.blocks(images)
        if self.attention is None:
            return features, torch.ones_like(features[:, :1])
        attention = self.attention(features)
        return torch.cat([features * attention, features], dim=1), attention


class MACNN(Network):
    def __init__(
        self, class_count: int, channels: Sequence[int] = (64, 128, 256, 512), attention: bool = True
    ) -> None:
        super().__init__()
        self.streams = nn.ModuleList(Stream(kernel_size, channels, attention) for kernel_size in KERNEL_SIZES)
        length = (1 + attention) * channels[-1] * len(KERNEL_SIZES)
        self.hidden = nn.Sequential(nn.Linear(length, 512), nn.LeakyReLU(SLOPE))
        self.classifier = nn.Linear(512, class_count)

    def encode(self, images: Tensor) -> Encoding:
        images = opponent_colours(images)
        features, attention = zip(*(stream(images) for stream in self.streams), strict=True)
        return Encoding(torch.cat(features, dim=1).float().mean(dim=(2, 3)), torch.cat(attention, dim=1))

    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        features = self.hidden(visual)
        return Output((self.classifier(features),), features)

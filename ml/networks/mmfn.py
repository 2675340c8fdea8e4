"""The multi-evidence and multi-modal fusion network. docs/models.md lists where it departs from the paper."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.backbones import load_weights
from ml.networks.base import Encoding, Network, Output

BACKBONE = "resnet50.tv_in1k"
FEATURES = 2048
SHALLOW_CHANNELS = 512
DISCARDED_RESPONSES = 5
WEIGHT_BOX = 0.01
SLOPE = 0.1
WEATHER_HIDING_RATE = 0.1


def attentive_maps(activations: Tensor, n: int) -> tuple[Tensor, Tensor]:
    """Each channel's n×n strongest responses in descending order, after dropping the top five.

    Also gives, for each position, the share of channels that chose it: (batch, 1, height, width).
    """
    batch, channels, height, width = activations.shape
    strongest = activations.flatten(2).topk(DISCARDED_RESPONSES + n * n)
    values, positions = (part[..., DISCARDED_RESPONSES:] for part in strongest)
    # A silent channel's picks are ties at zero, which say nothing about place.
    votes = (values > 0).flatten(1).float()
    salience = votes.new_zeros(batch, height * width).scatter_add(1, positions.flatten(1), votes) / channels
    return values.reshape(batch, channels, n, n), salience.view(batch, 1, height, width)


def fuse(visual: Tensor, weather: Tensor, weights: tuple[float, float]) -> Tensor:
    """Equations 2 and 3."""
    return torch.cat([weights[0] * visual, weights[1] * weather], dim=1)


class WeatherNetwork(nn.Module):
    """fc1 to fc4. Each value has a flag that is zero when it is present, which leaves the paper's network."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs in ((8, 64), (64, 256), (256, 512)):
            layers += [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.LeakyReLU(SLOPE)]
        self.layers = nn.Sequential(*layers, nn.Linear(512, FEATURES), nn.LeakyReLU(SLOPE))

    def forward(self, weather: Tensor) -> Tensor:
        absent = weather.isnan()
        if self.training:
            # The flags learn nothing unless some readings go missing, singly and whole.
            absent = absent | (torch.rand_like(weather) < WEATHER_HIDING_RATE / 4)
            absent = absent | (torch.rand_like(weather[:, :1]) < WEATHER_HIDING_RATE)
        return self.layers(torch.cat([weather.masked_fill(absent, 0.5), absent.float()], dim=1))


class MMFN(Network):
    feature_blocks = ("global", "weather", "local", "weather")

    def __init__(
        self,
        class_count: int,
        n: int = 7,
        global_weights: tuple[float, float] = (0.3, 0.7),
        local_weights: tuple[float, float] = (0.3, 0.7),
        loss_weights: tuple[float, float] = (1.0, 1.0),
    ) -> None:
        super().__init__()
        self.n, self.loss_weights = n, loss_weights
        self.global_weights, self.local_weights = global_weights, local_weights
        self.main: Any = timm.create_model(BACKBONE, num_classes=0)
        self.attentive = nn.Sequential(
            nn.Dropout(0.5),
            nn.Conv2d(SHALLOW_CHANNELS, 512, kernel_size=3, stride=2),
            nn.BatchNorm2d(512),
            nn.LeakyReLU(SLOPE),
            nn.Conv2d(512, FEATURES, kernel_size=1),
            nn.BatchNorm2d(FEATURES),
            nn.LeakyReLU(SLOPE),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
        )
        self.weather = WeatherNetwork()
        self.fc5 = nn.Linear(2 * FEATURES, class_count)
        self.fc6 = nn.Linear(2 * FEATURES, class_count)
        for part in (self.attentive, self.weather, self.fc5, self.fc6):
            part.apply(_initialise)
        self.constrain()

    def load_pretrained(self, folder: Path | None) -> None:
        load_weights(self.main, BACKBONE, folder)

    def encode(self, images: Tensor) -> Encoding:
        main = self.main
        mean, std = (images.new_tensor(main.pretrained_cfg[name]).view(3, 1, 1) for name in ("mean", "std"))
        stem = main.maxpool(main.act1(main.bn1(main.conv1((images - mean) / std))))
        # The paper's conv3_x is layer2.
        shallow = main.layer2[0](main.layer1(stem))
        global_features = main.layer4(main.layer3(main.layer2[1:](shallow))).mean(dim=(2, 3))
        maps, salience = attentive_maps(shallow, self.n)
        return Encoding(torch.cat([global_features, maps.flatten(1)], dim=1), salience)

    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        maps = visual[:, FEATURES:].unflatten(1, (SHALLOW_CHANNELS, self.n, self.n))
        weather_features = self.weather(weather)
        concat1 = fuse(visual[:, :FEATURES], weather_features, self.global_weights)
        concat2 = fuse(self.attentive(maps), weather_features, self.local_weights)
        return Output((self.fc5(concat1), self.fc6(concat2)), torch.cat([concat1, concat2], dim=1))

    def loss(self, output: Output, targets: Tensor) -> Tensor:
        """Equation 6."""
        first, second = (functional.cross_entropy(logits, targets) for logits in output.logits)
        return self.loss_weights[0] * first + self.loss_weights[1] * second

    @torch.no_grad()
    def constrain(self) -> None:
        for parameter in self.weather.parameters():
            parameter.clamp_(-WEIGHT_BOX, WEIGHT_BOX)


def _initialise(layer: nn.Module) -> None:
    if isinstance(layer, nn.Conv2d | nn.Linear):
        nn.init.kaiming_normal_(layer.weight, a=SLOPE)
    elif isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
        nn.init.normal_(layer.weight, mean=1.0, std=0.02)
        layer.register_forward_pre_hook(_settle_statistics)
    else:
        return
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)


def _settle_statistics(layer: Any, inputs: Any) -> None:
    """Average the first batches evenly, so that the starting variance of one is forgotten at once.

    The weight box makes true variances so small that a short run would otherwise never reach them,
    and the weather would be lost in rounding.
    """
    if layer.training:
        layer.momentum = max(0.1, 1 / (int(layer.num_batches_tracked) + 1))

"""The multi-evidence and multi-modal fusion network. docs/models.md lists where it departs from the paper."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.networks import backbones
from ml.networks.base import READINGS, Block, Encoding, FrozenParts, Network, Output, flagged, with_readings
from ml.networks.catalog import RESNET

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


def random_maps(activations: Tensor, n: int) -> Tensor:
    """Variant 7: each channel's responses at n×n places of its own, drawn once."""
    flat = activations.flatten(2)
    places = torch.rand(flat.shape[1:], generator=torch.Generator().manual_seed(0)).topk(n * n).indices
    return flat.gather(2, places.to(flat.device).expand(len(flat), -1, -1))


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
        return self.layers(flagged(weather, absent))


class MMFN(Network):
    """The defaults are the paper's network, and the last four arguments make its variants."""

    def __init__(
        self,
        class_count: int,
        n: int = 7,
        global_weights: tuple[float, float] = (0.3, 0.7),
        local_weights: tuple[float, float] = (0.3, 0.7),
        loss_weights: tuple[float, float] = (1.0, 1.0),
        streams: Sequence[str] = ("global", "local"),
        weather: Literal["fused", "joined", "none"] = "fused",
        single_fusion: bool = False,
        random_responses: bool = False,
    ) -> None:
        super().__init__()
        self.n, self.loss_weights, self.streams = n, loss_weights, tuple(streams)
        self.weights = {"global": global_weights, "local": local_weights}
        self.weather_use, self.random_responses = weather, random_responses
        self.main = backbones.create(RESNET)
        if "global" not in streams:
            del self.main.layer2[1:], self.main.layer3, self.main.layer4
        if "local" in streams:
            self.attentive = _attentive_network().apply(_initialise)
        if weather == "fused":
            self.weather = WeatherNetwork().apply(_initialise)
        # What each loss sees.
        self.fusions = [self.streams] if single_fusion else [(stream,) for stream in streams]
        fused = [Block("weather", FEATURES)] * (weather == "fused")
        for name, fusion in zip(("fc5", "fc6"), self.fusions, strict=False):
            blocks = [*(Block(stream, FEATURES) for stream in fusion), *fused]
            self.add_module(name, nn.Linear(len(blocks) * FEATURES, class_count).apply(_initialise))
            self.feature_blocks += tuple(blocks)
        self.feature_blocks += (READINGS,) * (weather == "joined")
        self.constrain()

    def load_pretrained(self, folder: Path | None) -> None:
        backbones.load_weights(self.main, RESNET, folder)

    def encode(self, images: Tensor) -> Encoding:
        shallow = self._shallow(images)
        maps, salience = self._local(shallow)
        parts = [self._global(shallow) if stream == "global" else maps for stream in self.streams]
        return Encoding(torch.cat(parts, dim=1), salience)

    def frozen_parts(self) -> FrozenParts:
        responses = f"{self.n} {'random' if self.random_responses else 'strongest'}"
        parts = {
            "global": (f"{RESNET} mean", lambda images: self._global(self._shallow(images))),
            "local": (f"{RESNET} {responses}", lambda images: self._local(self._shallow(images))[0]),
        }
        return dict(parts[stream] for stream in self.streams)

    def _shallow(self, images: Tensor) -> Tensor:
        main = self.main
        stem = main.maxpool(main.act1(main.bn1(main.conv1(backbones.normalised(images, main)))))
        # The paper's conv3_x is layer2.
        return main.layer2[0](main.layer1(stem))

    def _global(self, shallow: Tensor) -> Tensor:
        for block in (*list(self.main.layer2)[1:], self.main.layer3, self.main.layer4):
            shallow = block(shallow)
        return shallow.float().mean(dim=(2, 3))

    def _local(self, shallow: Tensor) -> tuple[Tensor, Tensor]:
        maps, salience = attentive_maps(shallow.float(), self.n)
        return (random_maps(shallow.float(), self.n) if self.random_responses else maps).flatten(1), salience

    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        seen = {"global": visual[:, :FEATURES]}
        if "local" in self.streams:
            maps = visual[:, -SHALLOW_CHANNELS * self.n**2 :].unflatten(1, (SHALLOW_CHANNELS, self.n, self.n))
            seen["local"] = self.attentive(maps).mean(dim=(2, 3))
        inputs = [torch.cat([seen[stream] for stream in fusion], dim=1) for fusion in self.fusions]
        if self.weather_use == "fused":
            felt = self.weather(weather)
            inputs = [fuse(one, felt, self.weights[self.fusions[at][0]]) for at, one in enumerate(inputs)]
        logits = tuple(self.get_submodule(f"fc{5 + at}")(one) for at, one in enumerate(inputs))
        features = torch.cat(inputs, dim=1)
        return Output(logits, with_readings(features, weather) if self.weather_use == "joined" else features)

    def loss(self, output: Output, targets: Tensor) -> Tensor:
        """Equation 6."""
        pairs = zip(self.loss_weights, output.logits, strict=False)
        return torch.stack([weight * functional.cross_entropy(one, targets) for weight, one in pairs]).sum()

    @torch.no_grad()
    def constrain(self) -> None:
        for parameter in self.weather.parameters() if self.weather_use == "fused" else ():
            parameter.clamp_(-WEIGHT_BOX, WEIGHT_BOX)


def _attentive_network() -> nn.Sequential:
    return nn.Sequential(
        nn.Dropout(0.5),
        nn.Conv2d(SHALLOW_CHANNELS, 512, kernel_size=3, stride=2),
        nn.BatchNorm2d(512),
        nn.LeakyReLU(SLOPE),
        nn.Conv2d(512, FEATURES, kernel_size=1),
        nn.BatchNorm2d(FEATURES),
        nn.LeakyReLU(SLOPE),
    )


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

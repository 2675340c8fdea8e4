"""One pretrained convolutional network under a new classifier: for fine-tuning, and the papers' rivals."""

from pathlib import Path

from torch import Tensor, nn

from ml.networks import backbones
from ml.networks.base import (
    READINGS,
    Block,
    Encoding,
    FrozenParts,
    Network,
    Output,
    share_of_strongest,
    with_readings,
)
from ml.networks.macnn import SpatialAttention


class Pretrained(Network):
    """Its map is the evidence for the likeliest class (Zhou et al. 2016), which pooling makes exact."""

    def __init__(
        self,
        class_count: int,
        weights: str,
        attention: bool = False,
        svm: bool = False,
        weather: bool = False,
    ) -> None:
        super().__init__()
        self.name, self.joins_weather = weights, weather
        self.backbone = backbones.create(weights)
        self.channels = self.backbone.num_features
        self.attention = SpatialAttention() if attention else None
        self.head = nn.Linear(self.channels, class_count)
        nn.init.zeros_(self.head.weight)
        if svm:
            self.feature_blocks = (Block("pooled", self.channels), *[READINGS] * weather)

    def load_pretrained(self, folder: Path | None) -> None:
        backbones.load_weights(self.backbone, self.name, folder)

    def encode(self, images: Tensor) -> Encoding:
        maps = self._maps(images)
        scores = self.head(self._attended(maps.detach()).permute(0, 2, 3, 1)).float()
        evidence = scores - scores.mean(dim=3, keepdim=True)
        totals = evidence.mean(dim=(1, 2), keepdim=True)
        likeliest = (evidence * (totals == totals.amax(dim=3, keepdim=True))).sum(dim=3)
        return Encoding(maps.flatten(1), share_of_strongest(likeliest[:, None].relu()))

    def frozen_parts(self) -> FrozenParts:
        return {f"{self.name} maps": lambda images: self._maps(images).flatten(1)}

    def _maps(self, images: Tensor) -> Tensor:
        return self.backbone.forward_features(backbones.normalised(images, self.backbone)).float()

    def _attended(self, maps: Tensor) -> Tensor:
        return maps * self.attention(maps) if self.attention else maps

    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        side = round((visual.shape[1] // self.channels) ** 0.5)
        pooled = self._attended(visual.unflatten(1, (self.channels, side, side))).mean(dim=(2, 3))
        return Output((self.head(pooled),), with_readings(pooled, weather) if self.joins_weather else pooled)

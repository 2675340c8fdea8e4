"""A head on frozen DINOv2 features."""

from pathlib import Path

from torch import Tensor, nn

from ml.networks import backbones
from ml.networks.base import Block, Encoding, FrozenParts, Network, Output
from ml.networks.catalog import DINO_SMALL, PROBE_LENGTH
from ml.networks.summaries import transformer_summary


class Probe(Network):
    """Its encoding has length one: the class token and the mean patch, each of the same length."""

    feature_blocks = (Block("class token", PROBE_LENGTH // 2), Block("patches", PROBE_LENGTH // 2))

    def __init__(self, class_count: int) -> None:
        super().__init__()
        self.backbone = backbones.create(DINO_SMALL).requires_grad_(False)
        self.head = nn.Linear(PROBE_LENGTH, class_count)

    def load_pretrained(self, folder: Path | None) -> None:
        backbones.load_weights(self.backbone, DINO_SMALL, folder)

    def encode(self, images: Tensor) -> Encoding:
        halves, attention = transformer_summary(self.backbone, images)
        return Encoding(halves / 2**0.5, attention)

    def frozen_parts(self) -> FrozenParts:
        return {f"{DINO_SMALL} probe": lambda images: self.encode(images).visual}

    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        return Output((self.head(visual),), visual)

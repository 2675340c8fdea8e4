"""Several frozen backbones and the weather, side by side under one SVM."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ml.networks import backbones, summaries
from ml.networks.base import READINGS, Block, Encoding, FrozenParts, Network, Output, with_readings
from ml.networks.catalog import CONVNEXT, DINO_BASE, DINO_SMALL, MOBILENET


class Member(NamedTuple):
    summary: Callable[[Any, Tensor], Encoding]
    lengths: tuple[int, ...]


# The middle layers know texture and colour, which the last has learnt to overlook.
_dino = partial(summaries.transformer_summary, also_after=(6, 9))
MEMBERS = {
    DINO_SMALL: Member(_dino, (384,) * 4),
    DINO_BASE: Member(_dino, (768,) * 4),
    CONVNEXT: Member(summaries.convnext_summary, (768, 384)),
    MOBILENET: Member(summaries.mobilenet_summary, (960,)),
}


class Ensemble(Network):
    """The attention map is the first member's."""

    has_common_scale = False

    def __init__(self, class_count: int, members: Sequence[str]) -> None:
        super().__init__()
        self.names = tuple(members)
        self.members = nn.ModuleList(map(backbones.create, members)).requires_grad_(False)
        blocks = [Block(name, length) for name in members for length in MEMBERS[name].lengths]
        self.feature_blocks = (*blocks, READINGS)

    def load_pretrained(self, folder: Path | None) -> None:
        for name, member in zip(self.names, self.members, strict=True):
            backbones.load_weights(member, name, folder)

    def encode(self, images: Tensor) -> Encoding:
        encodings = [self._summary(at, images) for at in range(len(self.names))]
        return Encoding(torch.cat([one.visual for one in encodings], dim=1), encodings[0].attention)

    def frozen_parts(self) -> FrozenParts:
        return {f"{name} summary": partial(self._visual, at) for at, name in enumerate(self.names)}

    def _summary(self, at: int, images: Tensor) -> Encoding:
        return MEMBERS[self.names[at]].summary(self.members[at], images)

    def _visual(self, at: int, images: Tensor) -> Tensor:
        return self._summary(at, images).visual

    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        return Output((), with_readings(visual, weather))

"""A head on frozen DINOv2 features."""

from pathlib import Path
from typing import Any

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional
from torchvision.transforms.functional import normalize

from ml.networks.backbones import load_weights
from ml.networks.base import Encoding, Network, Output
from ml.networks.catalog import PROBE_LENGTH

WEIGHTS = "vit_small_patch14_dinov2.lvd142m"


class Probe(Network):
    """Its encoding has length one: the class token and the mean patch, each of the same length."""

    feature_blocks = ("class token", "patches")

    def __init__(self, class_count: int) -> None:
        super().__init__()
        self.backbone: Any = timm.create_model(WEIGHTS, num_classes=0, dynamic_img_size=True)
        self.backbone.requires_grad_(False)
        self.head = nn.Linear(PROBE_LENGTH, class_count)

    def load_pretrained(self, folder: Path | None) -> None:
        load_weights(self.backbone, WEIGHTS, folder)

    def encode(self, images: Tensor) -> Encoding:
        tokens, [(patches, class_token)] = self.backbone.forward_intermediates(
            normalize(images, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD),
            indices=[-2],
            return_prefix_tokens=True,
        )
        halves = functional.normalize(torch.stack([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1), dim=2)
        weights = self._last_attention(class_token, patches.flatten(2).transpose(1, 2))
        return Encoding(halves.flatten(1) / 2**0.5, weights.view(len(images), 1, *patches.shape[2:]))

    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        return Output((self.head(visual),), visual)

    def _last_attention(self, class_token: Tensor, patches: Tensor) -> Tensor:
        """The class token's attention to each patch, averaged over heads, as a share of the largest."""
        block = self.backbone.blocks[-1]
        projected = block.attn.qkv(block.norm1(torch.cat([class_token, patches], dim=1)))
        queries, keys, _ = projected.unflatten(2, (3, block.attn.num_heads, -1)).unbind(2)
        logits = torch.einsum("bhd,bnhd->bhn", queries[:, 0], keys) * block.attn.scale
        weights = logits.softmax(dim=2).mean(dim=1)[:, 1:]
        return weights / weights.amax(dim=1, keepdim=True)

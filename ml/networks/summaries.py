"""What a frozen backbone makes of a picture: a few vectors of length one, and a map of where it looked."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ml.networks.backbones import normalised
from ml.networks.base import Encoding, share_of_strongest


def transformer_summary(backbone: Any, images: Tensor, also_after: tuple[int, ...] = ()) -> Encoding:
    """The class token, the mean patch, and the mean patch after each of the blocks `also_after`."""
    tokens = backbone.norm_pre(backbone._pos_embed(backbone.patch_embed(normalised(images, backbone))))
    earlier = []
    for number, block in enumerate(backbone.blocks, 1):
        before, tokens = tokens, block(tokens)
        if number in also_after:
            earlier.append(backbone.norm(tokens)[:, 1:].float().mean(dim=1))
    tokens = backbone.norm(tokens).float()
    weights = _class_attention(backbone.blocks[-1], before).unflatten(1, (1, *backbone.patch_embed.grid_size))
    return Encoding(_joined(tokens[:, 0], tokens[:, 1:].mean(dim=1), *earlier), share_of_strongest(weights))


def convnext_summary(backbone: Any, images: Tensor) -> Encoding:
    """The means of the last two stages."""
    last, [earlier] = backbone.forward_intermediates(normalised(images, backbone), indices=[-2])
    pooled = backbone.head.norm(last.float().mean(dim=(2, 3), keepdim=True)).flatten(1)
    return Encoding(_joined(pooled, earlier.float().mean(dim=(2, 3))), _activity(last))


def mobilenet_summary(backbone: Any, images: Tensor) -> Encoding:
    last = backbone.forward_features(normalised(images, backbone)).float()
    return Encoding(_joined(last.mean(dim=(2, 3))), _activity(last))


def _joined(*vectors: Tensor) -> Tensor:
    return torch.cat([functional.normalize(vector, dim=1) for vector in vectors], dim=1)


def _activity(features: Tensor) -> Tensor:
    return share_of_strongest(features.float().abs().mean(dim=1, keepdim=True))


def _class_attention(block: Any, tokens: Tensor) -> Tensor:
    """The class token's attention to each patch, averaged over heads."""
    projected = block.attn.qkv(block.norm1(tokens)).float()
    queries, keys, _ = projected.unflatten(2, (3, block.attn.num_heads, -1)).unbind(2)
    logits = (queries[:, :1] * keys).sum(dim=3) * block.attn.scale
    return logits.softmax(dim=1).mean(dim=2)[:, 1:]

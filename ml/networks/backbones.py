"""Pretrained weights, from a chosen folder or the Hugging Face hub. Never a random stand-in."""

from pathlib import Path
from typing import Any

import timm
from huggingface_hub import constants, hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from timm.layers import resample_abs_pos_embed
from torch import Tensor, nn

from ml.errors import InputError

TRANSFORMER_SIDE = 224
LONGEST_WAIT_SECONDS = 24 * 3600


def create(name: str) -> Any:
    """timm's model `name`, without its classifier and not yet filled."""
    # timm would follow other names, which an uploaded card might hold, to a folder or a hub.
    if not timm.is_model(name) or ":" in name:
        raise InputError(f"There is no backbone {name!r}.")
    if not is_transformer(name):
        backbone: Any = timm.create_model(name, num_classes=0)
        if name.startswith("vgg"):
            del backbone.pre_logits  # Two dense layers that hold nine tenths of its weights.
        return backbone
    backbone = timm.create_model(name, num_classes=0, img_size=TRANSFORMER_SIDE)
    backbone.register_load_state_dict_pre_hook(_resize_positions)
    return backbone


def is_transformer(name: str) -> bool:
    return name.startswith("vit_")


def normalised(images: Tensor, backbone: Any) -> Tensor:
    # Whole rows, as onnxruntime is ten times slower to repeat three numbers across a picture.
    mean, std = (
        images.new_tensor([[[value] * images.shape[3]] for value in backbone.pretrained_cfg[name]])
        for name in ("mean", "std")
    )
    return (images - mean) / std


def _resize_positions(backbone: Any, weights: dict[str, Tensor], prefix: str, *unused: Any) -> None:
    """DINOv2 was trained on larger pictures."""
    name = f"{prefix}pos_embed"
    weights[name] = resample_abs_pos_embed(weights[name], list(backbone.patch_embed.grid_size))


def load_weights(backbone: nn.Module, name: str, folder: Path | None) -> None:
    """Fill every weight of `backbone` from timm's model `name`."""
    path = folder / f"{name}.safetensors" if folder else _download(name)
    try:
        weights = load_file(path)
        backbone.load_state_dict({key: weights[key] for key in backbone.state_dict()})
    except FileNotFoundError:
        raise _unavailable(name, f"{path} does not exist") from None
    except OSError, SafetensorError, KeyError, RuntimeError:
        raise _unavailable(name, f"{path} is damaged or holds another model") from None


def _download(name: str) -> Path:
    # The hub's client overflows on a timeout of over 24 days, which is how people ask it for none.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_SECONDS)
    try:
        return Path(hf_hub_download(f"timm/{name}", "model.safetensors"))
    except Exception as error:  # The hub passes on its HTTP client's errors, which share no base class.
        raise _unavailable(name, f"the download failed with {type(error).__name__}") from error


def _unavailable(name: str, reason: str) -> InputError:
    return InputError(
        f"The pretrained weights {name} are not available: {reason}. Download "
        f"https://huggingface.co/timm/{name}/resolve/main/model.safetensors on any machine, save it as "
        f"{name}.safetensors, set SKYSIFT_WEIGHTS_DIR to its folder and start skysift again."
    )

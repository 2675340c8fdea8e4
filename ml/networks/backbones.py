"""Pretrained weights, from a chosen folder or the Hugging Face hub. Never a random stand-in."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from ml.errors import InputError


def load_weights(backbone: nn.Module, name: str, folder: Path | None) -> None:
    """Fill every weight of `backbone` from timm's model `name`."""
    path = folder / f"{name}.safetensors" if folder else _download(name)
    try:
        weights = load_file(path)
        backbone.load_state_dict({key: weights[key] for key in backbone.state_dict()})
    except FileNotFoundError:
        raise _unavailable(name, f"{path} does not exist") from None
    except (OSError, SafetensorError, KeyError, RuntimeError):
        raise _unavailable(name, f"{path} is damaged or holds another model") from None


def _download(name: str) -> Path:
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

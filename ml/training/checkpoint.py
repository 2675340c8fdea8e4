"""The state of a training loop between epochs, in one safetensors file."""

import json
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from ml.files import replacing

Curve = list[dict[str, float]]

# Saving waits until this many times its own length has passed.
PATIENCE = 20


def flattened(parts: dict[str, dict[str, Tensor]]) -> dict[str, Tensor]:
    """Named groups of tensors, ready for safetensors."""
    return {
        f"{part}.{name}": value.detach().cpu().contiguous()
        for part, named in parts.items()
        for name, value in named.items()
    }


def unflattened(tensors: dict[str, Tensor]) -> dict[str, dict[str, Tensor]]:
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in tensors.items():
        part, _, name = key.partition(".")
        parts[part][name] = value
    return parts


@dataclass
class Checkpoint:
    path: Path
    network: nn.Module
    optimiser: Optimizer
    curve: Curve = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    due: float = 0

    def save(self, even_if_early: bool) -> None:
        started = time.monotonic()
        if started < self.due and not even_if_early:
            return
        moments = {str(number): named for number, named in self.optimiser.state_dict()["state"].items()}
        parts = {"network": self.network.state_dict(), "best": self.best_weights, **moments}
        with replacing(self.path) as partial:
            save_file(flattened(parts), partial, {"curve": json.dumps(self.curve)})
        self.due = started + PATIENCE * (time.monotonic() - started)

    def restore(self) -> None:
        """A file that a power cut has damaged counts as none."""
        try:
            parts = unflattened(load_file(self.path))
        except FileNotFoundError, SafetensorError:
            return
        with safe_open(self.path, "pt") as file:
            self.curve = json.loads(file.metadata()["curve"])
        self.network.load_state_dict(parts.pop("network"))
        self.best_weights = parts.pop("best", {})
        moments = {int(number): named for number, named in parts.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        # A fused optimiser pairs values by their place in memory, and weights lie channels-last.
        for weights, state in self.optimiser.state.items():
            state |= {name: torch.empty_like(weights).copy_(one) for name, one in state.items() if one.dim()}

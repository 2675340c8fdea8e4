"""A network with its classifier: pixels and weather in, calibrated probabilities out."""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ml.device import best_device, mixed_precision
from ml.networks.base import Network, as_images, build_network
from ml.training.card import WEIGHTS_FILE, Card, damaged
from ml.training.checkpoint import flattened, unflattened
from ml.training.svm import Svm


class Trained(nn.Module):
    def __init__(self, network: Network, svm: Svm | None, temperature: float) -> None:
        super().__init__()
        self.network, self.svm, self.temperature = network, svm, temperature
        self.to(best_device()).eval()

    def forward(self, pixels: Tensor, weather: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Probabilities, attention maps, and the encoding that `judge` takes."""
        visual, attention = self.network.encode(as_images(pixels))
        return self.judge(visual, weather), attention, visual

    def judge(self, visual: Tensor, weather: Tensor) -> Tensor:
        with mixed_precision(enabled=False):
            output = self.network(visual.float(), weather)
            scores = self.svm(output.features) if self.svm else output.logits[0]
            return (scores / self.temperature).softmax(dim=1)

    def run(self, pixels: np.ndarray, weather: np.ndarray, is_mixed: bool = False) -> list[np.ndarray]:
        with torch.no_grad(), mixed_precision(is_mixed):
            outputs = self(*(torch.from_numpy(values).to(best_device()) for values in (pixels, weather)))
        return [output.float().cpu().numpy() for output in outputs]

    def save(self, folder: Path) -> None:
        parts = {"network": self.network.state_dict(), "svm": self.svm.state_dict() if self.svm else {}}
        save_file(flattened(parts), folder / WEIGHTS_FILE)

    @classmethod
    def load(cls, folder: Path, card: Card) -> Self:
        try:
            parts = unflattened(load_file(folder / WEIGHTS_FILE))
            network = build_network(card.network, len(card.classes), card.recipe["options"], best_device())
            network.load_state_dict(parts["network"])
            return cls(network, Svm(**parts["svm"]) if network.feature_blocks else None, card.temperature)
        except torch.OutOfMemoryError:
            raise
        except (OSError, SafetensorError, KeyError, RuntimeError, TypeError) as error:
            raise damaged(error) from None

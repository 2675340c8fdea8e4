"""A few steps of Adam. torch.optim takes longer to import than a small scene takes to fill."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

MOMENTUM, MEMORY = 0.8, 0.99


def descend(
    parameters: Sequence[torch.Tensor],
    loss: Callable[[np.ndarray], torch.Tensor],
    batches: np.ndarray,
    rate: float,
) -> None:
    """One step for each row of `batches`, at a rate that falls to nothing. The parameters end frozen."""
    moments = [(torch.zeros_like(one), torch.zeros_like(one)) for one in parameters]
    for step, rows in enumerate(batches, 1):
        gradients = torch.autograd.grad(loss(rows), parameters)
        length = rate * (1 - (step - 1) / len(batches)) * (1 - MEMORY**step) ** 0.5 / (1 - MOMENTUM**step)
        for parameter, gradient, (first, second) in zip(parameters, gradients, moments, strict=True):
            first.lerp_(gradient, 1 - MOMENTUM)
            second.lerp_(gradient.square(), 1 - MEMORY)
            parameter.detach().addcdiv_(first, second.sqrt() + 1e-8, value=-length)
    for parameter in parameters:
        parameter.requires_grad_(False)

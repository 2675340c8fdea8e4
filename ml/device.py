import timeit
from functools import cache

import numpy as np
import torch
from torch.nn import functional

from ml.machine import BFLOAT16, processor_flags

# bfloat16 is either about twice as fast as float32 or far slower, so noise cannot tip the choice.
CLEAR_GAIN = 1.3


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name() -> str:
    return "GPU" if best_device().type == "cuda" else "CPU"


def on_device(values: np.ndarray) -> torch.Tensor:
    return torch.as_tensor(values, dtype=torch.float32, device=best_device())


@cache
def half_type() -> torch.dtype | None:
    """The 16-bit type that speeds this machine up, if there is one."""
    if torch.cuda.is_available():
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if not BFLOAT16 & processor_flags():
        return None
    slow, fast = _convolution_seconds(torch.float32), _convolution_seconds(torch.bfloat16)
    return torch.bfloat16 if slow > CLEAR_GAIN * fast else None


def mixed_precision(enabled: bool = True) -> torch.autocast:
    dtype = half_type() if enabled else None
    return torch.autocast(best_device().type, dtype, enabled=dtype is not None)


def _convolution_seconds(dtype: torch.dtype) -> float:
    images, kernels = (
        torch.ones(shape, dtype=dtype).contiguous(memory_format=torch.channels_last)
        for shape in ((4, 128, 28, 28), (128, 128, 3, 3))
    )
    return min(timeit.repeat(lambda: functional.conv2d(images, kernels), number=1, repeat=12))

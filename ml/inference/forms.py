"""The ways to run one model. They give nearly the same answers, at very different speeds."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ml.machine import BFLOAT16, VNNI, cores, processor_flags
from ml.training.card import ONNX_FILE, Card, damaged

if TYPE_CHECKING:
    from ml.training.trained import Trained

# From pixels and scaled weather to probabilities, attention maps and encodings.
Run = Callable[[np.ndarray, np.ndarray], list[np.ndarray]]

BATCH = 8
PLAIN, ONNX = "float32", "onnx-float32"
# A "late" form leaves its first layers in floats, which halves its error.
INTEGER_FORMS = ("onnx-int8", "onnx-int8-late", "onnx-int7", "onnx-int7-late")
ONNX_FILES = {ONNX: ONNX_FILE} | {name: f"{name.replace('onnx', 'model')}.onnx" for name in INTEGER_FORMS}
# Without VNNI, sums of 8-bit products overflow, and the answers would be wrong.
NEEDED_FLAGS = {"onnx-int8": VNNI, "onnx-int8-late": VNNI, "bfloat16": BFLOAT16}
MIXED_FORMS = ("bfloat16", "gpu-mixed")


def fastest_here(folder: Path, card: Card) -> str:
    """A model may have been timed on another machine, whose fastest form does not run on this one."""
    usable = (form["name"] for form in card.forms if form["is_accurate"] and runs_here(form["name"], folder))
    return next(usable, PLAIN)


def runs_here(name: str, folder: Path) -> bool:
    if name.startswith("gpu"):
        from ml.device import device_name  # Only now, as it loads torch.

        return device_name() == "GPU"
    has_file = name not in ONNX_FILES or (folder / ONNX_FILES[name]).exists()
    return has_file and (name not in NEEDED_FLAGS or bool(NEEDED_FLAGS[name] & processor_flags()))


def open_form(name: str, folder: Path, load: Callable[[], Trained]) -> Run:
    """An ONNX form never calls `load`, so it starts without torch."""
    if name in ONNX_FILES:
        return _session(folder / ONNX_FILES[name])
    return partial(load().run, is_mixed=name in MIXED_FORMS)


def _session(path: Path) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    # Waiting threads would take their time from those that decode the next pictures.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(os.fspath(path), options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no base class.
        raise damaged(error) from None
    return lambda pixels, weather: session.run(None, {"pixels": pixels, "weather": weather})

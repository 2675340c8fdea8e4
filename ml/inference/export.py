"""Writing a model as ONNX, in floats and in integers."""

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from ml.device import best_device
from ml.training.trained import Trained

Batch = tuple[np.ndarray, np.ndarray]

INPUTS, OUTPUTS = ("pixels", "weather"), ("probabilities", "attention", "encoding")
INTEGER_OPERATIONS = ("Conv", "Add", "Relu", "LeakyRelu", "MaxPool")


def export(trained: Trained, side: int, path: Path) -> None:
    # Two pictures, since a batch of one would be taken for a constant.
    inputs = torch.zeros(2, side, side, 3, dtype=torch.uint8), torch.zeros(2, 4)
    with _quietly():
        torch.onnx.export(
            trained,
            tuple(one.to(best_device()) for one in inputs),
            path,
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_shapes=({0: "batch"}, {0: "batch"}),
            external_data=False,
            verbose=False,
        )


def quantise(source: Path, batches: Sequence[Batch], bits: int, in_floats: int, path: Path) -> None:
    """Only the encoder's heavy layers after its first `in_floats` convolutions become integers."""
    with _quietly():
        quantization.quantize_static(
            source,
            path,
            _Reader(batches),
            nodes_to_quantize=_heavy_layers(onnx.load(source).graph, in_floats),
            op_types_to_quantize=list(INTEGER_OPERATIONS),
            # Clipping the rarest outliers leaves finer steps for all other values.
            calibrate_method=quantization.CalibrationMethod.Percentile,
            per_channel=True,
            reduce_range=bits == 7,
            activation_type=quantization.QuantType.QUInt8,
        )


def _heavy_layers(graph: onnx.GraphProto, in_floats: int) -> list[str]:
    """The chains of convolutions that lead to the encoding, less the tiny ones of attention."""
    needed = {OUTPUTS[2]}
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
    outputs = {weights.name: weights.dims[0] for weights in graph.initializer if weights.dims}
    names, integers = [], set[str]()
    start = [place for place, node in enumerate(graph.node) if node.op_type == "Conv"][in_floats]
    for node in graph.node[start:]:
        is_heavy = outputs[node.input[1]] > 1 if node.op_type == "Conv" else integers.issuperset(node.input)
        if is_heavy and node.op_type in INTEGER_OPERATIONS and needed.intersection(node.output):
            names.append(node.name)
            integers.update(node.output)
    return names


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, batches: Sequence[Batch]) -> None:
        # One picture at a time, as the calibrator needs batches of one size.
        pictures = (one for batch in batches for one in zip(*batch, strict=True))
        self.feeds = ({INPUTS[0]: pixels[None], INPUTS[1]: weather[None]} for pixels, weather in pictures)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


@contextmanager
def _quietly() -> Iterator[None]:
    """Both tools print advice that is for their own programmers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)

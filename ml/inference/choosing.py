"""Making a model's forms, timing them, and checking the fast ones against float32."""

import timeit
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ml.device import best_device, device_name, half_type
from ml.inference import forms
from ml.inference.export import Batch, export, quantise
from ml.machine import VNNI, processor_flags
from ml.networks.catalog import NETWORKS, Recipe
from ml.progress import Progress, Step, within
from ml.training.card import Card
from ml.training.examples import Example
from ml.training.pixels import camera_copies, read_centre
from ml.training.splits import some_of
from ml.training.trained import Trained
from ml.training.weather import scale_weather

MAX_CALIBRATED, MAX_CHECKED = 24, 600
MAX_LOSS = 0.01
# A small validation set cannot show a loss of one point, so the probabilities must stay close too.
MAX_PROBABILITY_GAP = 0.05


def speed_up(
    card: Card,
    trained: Trained,
    unspoilt: Trained,
    train: Sequence[Example],
    validation: Sequence[Example],
    folder: Path,
    progress: Progress,
    earlier: Sequence[dict[str, Any]] = (),
) -> Card:
    """Write the ONNX forms of `trained`, and give its card with all forms, the fastest first.

    `unspoilt` has the same encoder, and a classifier that was not fitted to `validation`. Without
    validation pictures, a rounded form is used only if it is among the `earlier` ones and passed there.
    """
    side = card.recipe["crop"]
    checked = some_of([one for one in validation if one.label in card.classes], MAX_CHECKED)
    plain, half = ("gpu-float32", "gpu-mixed") if device_name() == "GPU" else (forms.PLAIN, "bfloat16")
    passed = {
        one["name"]: one for one in earlier if one["name"] == half and one["is_accurate"] and not checked
    }
    names = [plain, half] if half_type() and (checked or passed) else [plain]
    calibration = some_of(train, MAX_CALIBRATED) if checked and NETWORKS[card.network].integer_forms else []
    names += _write_onnx(trained, card, calibration, folder, progress)
    progress(Step(0.35, "Timing the forms"))
    runs = {name: forms.open_form(name, folder, lambda: trained) for name in names}
    if calibration:
        # Rounding flips a few close calls either way, and more pictures keep that from passing for a loss.
        checked += camera_copies(checked)
    batches = _batches(checked, card)
    noise = np.random.default_rng(0).integers(256, size=(forms.BATCH, side, side, 3), dtype=np.uint8)
    sample = batches[0] if len(checked) >= forms.BATCH else (noise, scale_weather([{}] * len(noise), {}))
    times = {name: _milliseconds(run, sample) for name, run in runs.items()}
    judge = _Judge(
        unspoilt, batches, [card.classes.index(one.label) for one in checked], within(progress, 0.5, 1)
    )
    results = _verdicts(runs, times, sample, judge, passed)
    used = next(one for one in results if one["is_accurate"])
    log = "Predicts as {name}: {milliseconds:.1f} ms a picture, against {:.1f}.".format(times[plain], **used)
    progress(Step(1, "Timed the forms", log=log))
    return replace(card, forms=results, processor_flags=sorted(processor_flags()))


def _write_onnx(
    trained: Trained, card: Card, calibration: Sequence[Example], folder: Path, progress: Progress
) -> list[str]:
    """The names of the forms that were written. Hours of training must not be lost if a tool fails."""
    names, source = [], folder / forms.ONNX_FILES[forms.ONNX]
    bits = 8 if VNNI & processor_flags() else 7
    progress(Step(0, "Exporting to ONNX"))
    try:
        export(trained, card.recipe["crop"], source)
        names.append(forms.ONNX)
        for in_floats in NETWORKS[card.network].integer_forms if calibration else ():
            name = f"onnx-int{bits}{'-late' * bool(in_floats)}"
            quantise(source, _batches(calibration, card), bits, in_floats, folder / forms.ONNX_FILES[name])
            names.append(name)
    except Exception as error:
        progress(Step(0, "Exporting to ONNX", log=f"An ONNX form could not be made: {error!r:.500}"))
    return names


class _Judge:
    def __init__(self, head: Trained, batches: list[Batch], targets: list[int], progress: Progress) -> None:
        self.head, self.batches, self.targets, self.progress = head, batches, np.array(targets), progress

    @torch.no_grad()
    def probabilities(self, run: forms.Run) -> np.ndarray:
        parts = []
        for pixels, weather in self.batches:
            self.progress(Step(0, "Checking the fast forms"))
            inputs = (torch.from_numpy(one).to(best_device()) for one in (run(pixels, weather)[2], weather))
            parts.append(self.head.judge(*inputs).cpu().numpy())
        return np.concatenate(parts)

    def compare(self, exact: np.ndarray, given: np.ndarray) -> dict[str, Any]:
        lost = int(
            (exact.argmax(axis=1) == self.targets).sum() - (given.argmax(axis=1) == self.targets).sum()
        )
        loss, gap = lost / len(exact), float(np.abs(exact - given).sum(axis=1).mean() / 2)
        is_accurate = loss < MAX_LOSS and gap < MAX_PROBABILITY_GAP
        return {"is_accurate": is_accurate, "accuracy_lost": loss, "probability_gap": gap}


def _verdicts(
    runs: dict[str, forms.Run], times: dict[str, float], sample: Batch, judge: _Judge, passed: dict[str, Any]
) -> list[dict[str, Any]]:
    """Rounded forms are checked from the fastest on, until one passes. The rest keep no verdict."""
    plain = next(iter(runs))
    verdicts: dict[str, dict[str, Any]] = {name: passed.get(name, {"is_accurate": None}) for name in runs}
    verdicts[plain] = {"is_accurate": True}
    if forms.ONNX in runs:
        is_faithful = np.allclose(runs[forms.ONNX](*sample)[0], runs[plain](*sample)[0], atol=0.01)
        verdicts[forms.ONNX] = {"is_accurate": is_faithful}
    names, exact = sorted(runs, key=times.__getitem__), None
    for name in names:
        if verdicts[name]["is_accurate"] is None:
            if exact is None:
                exact = judge.probabilities(runs[next(one for one in names if verdicts[one]["is_accurate"])])
            verdicts[name] = judge.compare(exact, judge.probabilities(runs[name]))
        # A model from a GPU may have to predict on a worker without one.
        if verdicts[name]["is_accurate"] and not name.startswith("gpu"):
            break
    return [{**verdicts[name], "name": name, "milliseconds": times[name]} for name in names]


def _batches(examples: Sequence[Example], card: Card) -> list[Batch]:
    recipe = Recipe(**card.recipe)
    return [
        (
            np.stack([read_centre(one, recipe) for one in batch]),
            scale_weather([one.weather for one in batch], card.weather_ranges),
        )
        for batch in batched(examples, forms.BATCH)
    ]


def _milliseconds(run: forms.Run, batch: Batch) -> float:
    """The first run sets things up, and does not count."""
    return 1000 * min(timeit.repeat(lambda: run(*batch), number=1, repeat=3)[1:]) / len(batch[0])

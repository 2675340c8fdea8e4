"""Fitting the starter's head."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold

from ml.device import mixed_precision
from ml.errors import InputError
from ml.images import decode
from ml.machine import cores
from ml.progress import Progress, Step
from ml.starter.card import HEAD_FILE, MEASURED_FILE
from ml.starter.model import RECIPE, Starter
from ml.streams import ahead, batched
from ml.training.copies import Thumbprints, thumbprint
from ml.training.data import BATCH, to_images
from ml.training.evaluation import evaluate
from ml.training.examples import Example
from ml.training.pixels import read_pixels, through_another_camera

# Each photo is also seen as this many other cameras might have taken it.
COPIES, FOLDS = 3, 5
# Chosen by cross-validation on the training photos. The floor keeps a nearly constant feature from counting.
INVERSE_PENALTY, LEAST_SPREAD = 0.02, 0.002


def train_starter(
    examples: Sequence[Example], folder: Path, weights_folder: Path | None, progress: Progress
) -> dict[str, Any]:
    """Write the head, and what was measured of it, into `folder`."""
    counts = Counter(one.label for one in examples)
    if min(counts["sandstorm"], counts["other"]) < FOLDS:
        raise InputError(f"Each class needs at least {FOLDS} pictures.")
    examples = _grouped(examples)
    features = _features(examples, Starter(weights_folder).eval(), progress)
    is_storm = np.array([one.label == "sandstorm" for one in examples])
    unseen = np.zeros(len(examples))
    folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    for seen, held in folds.split(is_storm, is_storm, [one.group for one in examples]):
        weights, bias = _fit(features[seen], is_storm[seen])
        unseen[held] = 1 / (1 + np.exp(-features[held, 0] @ weights - bias))
    scores = evaluate(examples, [{"sandstorm": one, "other": 1 - one} for one in unseen.tolist()])
    measured = {
        "examples": dict(counts),
        "cross_validation": {
            "folds": FOLDS,
            "weighted_f1": round(scores["weighted_f1"], 4),
            **{name: round(scores["per_class"]["sandstorm"][name], 4) for name in ("precision", "recall")},
        },
    }
    weights, bias = _fit(features, is_storm)
    head = {"weight": np.stack([weights, 0 * weights]), "bias": np.array([bias, 0])}
    folder.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: torch.tensor(one, dtype=torch.float32) for name, one in head.items()}, folder / HEAD_FILE
    )
    (folder / MEASURED_FILE).write_text(json.dumps(measured, indent=1) + "\n")
    return measured


def _grouped(examples: Sequence[Example]) -> list[Example]:
    prints = Thumbprints([thumbprint(decode(one.path, RECIPE.resize)) for one in examples])
    families = {row: str(min(rows)) for rows in prints.families(range(len(examples))) for row in rows}
    return [replace(one, group=families[row]) for row, one in enumerate(examples)]


@torch.no_grad()
def _features(examples: Sequence[Example], network: Starter, progress: Progress) -> np.ndarray:
    """Of shape (examples, the photo and its copies, length)."""

    def views(row: int) -> list[np.ndarray]:
        pixels, random = read_pixels(examples[row], RECIPE.resize), np.random.default_rng(row)
        return [pixels, *(through_another_camera(pixels, random) for _ in range(COPIES))]

    parts: list[np.ndarray] = []
    for batch in batched(ahead(views, range(len(examples)), cores()), BATCH // (COPIES + 1)):
        progress(Step(len(parts) / len(examples), "Reading the photos"))
        with mixed_precision():
            visual = network.encode(to_images(np.concatenate(batch))).visual
        parts += list(visual.float().cpu().numpy().reshape(len(batch), COPIES + 1, -1))
    return np.stack(parts)


def _fit(features: np.ndarray, is_storm: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights and bias of the log odds, with the standardisation folded in."""
    rows = features.reshape(-1, features.shape[-1]).astype(float)
    centre, spread = rows.mean(axis=0), rows.std(axis=0) + LEAST_SPREAD
    regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
    regression.fit((rows - centre) / spread, is_storm.repeat(features.shape[1]))
    weights = regression.coef_[0] / spread
    return weights, float(regression.intercept_[0] - weights @ centre)

"""Fitting the starter's head."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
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
from ml.starter.views import views_of
from ml.streams import ahead
from ml.training.copies import Thumbprints, thumbprint
from ml.training.data import to_images
from ml.training.evaluation import evaluate
from ml.training.examples import Example
from ml.training.pixels import read_pixels

FOLDS, PHOTOS_AT_ONCE = 5, 3
# Chosen by cross-validation on the training photos. The floor keeps a nearly constant feature from counting.
PENALTY, LEAST_SPREAD = 50, 0.002


def train_starter(
    examples: Sequence[Example], folder: Path, weights_folder: Path | None, progress: Progress
) -> dict[str, Any]:
    """Write the head, and what was measured of it, into `folder`."""
    counts = Counter(one.label for one in examples)
    if min(counts["sandstorm"], counts["other"]) < FOLDS:
        raise InputError(f"Each class needs at least {FOLDS} pictures.")
    examples = _grouped(examples)
    is_storm, folds = np.array([one.label == "sandstorm" for one in examples]), np.zeros(len(examples), int)
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    for fold, (_, held) in enumerate(splitter.split(is_storm, is_storm, [one.group for one in examples])):
        folds[held] = fold
    features, unseen = (
        _features(examples, folds, Starter(weights_folder).eval(), progress),
        np.zeros(len(folds)),
    )
    for held in (folds == fold for fold in range(FOLDS)):
        weights, bias = _fit(features[~held], is_storm[~held])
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
def _features(
    examples: Sequence[Example], folds: np.ndarray, network: Starter, progress: Progress
) -> np.ndarray:
    """Of shape (examples, views, length)."""
    is_other = np.array([one.label == "other" for one in examples])

    def views(row: int) -> np.ndarray:
        random = np.random.default_rng(row)
        # The sky comes from the same fold, so that no part of a photo is on both sides.
        lender = random.choice([*np.flatnonzero(is_other & (folds == folds[row]))] or [is_other.argmax()])
        pixels, sky = (read_pixels(examples[one], RECIPE.resize) for one in (row, lender))
        return views_of(pixels, not is_other[row], sky, random)

    parts: list[np.ndarray] = []
    for batch in batched(ahead(views, range(len(examples)), cores()), PHOTOS_AT_ONCE):
        progress(Step(len(parts) / len(examples), "Reading the photos"))
        with mixed_precision():
            visual = network.encode(to_images(np.concatenate(batch))).visual
        parts += list(visual.float().cpu().numpy().reshape(len(batch), len(batch[0]), -1))
    return np.stack(parts)


def _fit(features: np.ndarray, is_storm: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights and bias of the log odds, with the standardisation folded in."""
    rows = features.reshape(-1, features.shape[-1]).astype(float)
    is_desert = np.tile(np.arange(features.shape[1]) == features.shape[1] - 1, len(features))
    centre, spread = rows.mean(axis=0), rows.std(axis=0) + LEAST_SPREAD
    regression = LogisticRegression(alpha=PENALTY, max_iter=1000, class_weight="balanced")
    regression.fit((rows - centre) / spread, is_storm.repeat(features.shape[1]) & ~is_desert)
    weights = regression.coef_[0] / spread
    return weights, float(regression.intercept_[0] - weights @ centre)

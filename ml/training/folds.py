"""Grouped k-fold cross-validation. It leaves the test pictures alone, so they stay a fair test."""

from functools import partial
from typing import Any

import numpy as np

from ml.networks.catalog import Plan
from ml.progress import Progress, Step, part_of
from ml.training.examples import Splits
from ml.training.learning import Workshop, try_out
from ml.training.scores import OVERALL
from ml.training.splits import folds_of


def cross_validate(
    plan: Plan, splits: Splits, count: int, workshop: Workshop, progress: Progress
) -> dict[str, Any] | None:
    """Each fold is scored by a model that made its choices on validation pictures outside the fold."""
    if not count:
        return None
    results = []
    for done, fold in enumerate(folds_of([*splits.train, *splits.validation], count)):
        name, end = f"Fold {done + 1} of {count}", (done + 1) / count
        work = partial(_score, plan, fold, workshop, part_of(progress, done / count, end, name))
        results.append(workshop.remembered(f"{name} {plan}", work))
        progress(Step(end, name, log=f"{name}: accuracy {results[-1]['accuracy']:.3f}."))
    by_name = {name: [one[name] for one in results] for name in OVERALL}
    return {
        name: {"mean": float(np.mean(values)), "deviation": float(np.std(values, ddof=1)), "values": values}
        for name, values in by_name.items()
    }


def _score(plan: Plan, fold: Splits, workshop: Workshop, progress: Progress) -> dict[str, Any]:
    return try_out(plan, fold, workshop, progress)[1]

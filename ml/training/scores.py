"""Scores from confusion matrices, and how far they could be off. Free of torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ml.tasks import CLASSES

DRAWS = 1000
OVERALL = ("accuracy", "weighted_precision", "weighted_recall", "weighted_f1")
BY_CLASS = ("precision", "recall", "f1")


def classes_among(*labels: Sequence[str]) -> list[str]:
    present = set[str]().union(*labels)
    return [key for key in CLASSES if key in present]


def tally(
    truth: Sequence[str], predicted: Sequence[str], groups: Sequence[str], classes: Sequence[str]
) -> np.ndarray:
    """Each group's confusion matrix: (groups, labelled class, predicted class)."""
    names, numbers = np.unique(groups, return_inverse=True)
    counts = np.zeros((len(names), len(classes), len(classes)), int)
    labelled, given = (np.array([classes.index(key) for key in keys]) for keys in (truth, predicted))
    np.add.at(counts, (numbers, labelled, given), 1)
    return counts


def scores_of(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """For one matrix or a stack. Weighted means weigh each class by its true count."""
    right, labelled, predicted = confusion.diagonal(0, -2, -1), confusion.sum(-1), confusion.sum(-2)
    totals = {"precision": predicted, "recall": labelled, "f1": (predicted + labelled) / 2}
    by_class = {name: right / np.maximum(total, 1e-300) for name, total in totals.items()}
    weighted = {
        f"weighted_{name}": (values * labelled).sum(-1) / labelled.sum(-1)
        for name, values in by_class.items()
    }
    return {"accuracy": right.sum(-1) / labelled.sum(-1), **weighted, **by_class}


def resampled(counts: np.ndarray, stream: int = 0) -> dict[str, np.ndarray]:
    """A Bayesian bootstrap over whole groups, since one day's frames are right or wrong together.

    Jeffreys' prior adds half a right and half a wrong group, or a few images without a mistake would
    give an interval of no width. Tallies of the same groups get the same weights, and so are paired.
    """
    groups, classes, _ = counts.shape
    weights = np.random.default_rng(0).exponential(size=(DRAWS, groups))
    is_present = counts.sum(axis=(0, 2)) > 0
    prior = np.where(np.eye(classes), 1, 1 / max(classes - 1, 1)) * is_present[:, None] / 2
    drawn, random = np.tensordot(weights, counts, 1), np.random.default_rng(1 + stream)
    # The overall scores share one prior among the classes, and each class's own scores have a whole one.
    overall, by_class = (
        scores_of(drawn + random.gamma(prior / among, counts.sum() / groups, (DRAWS, *prior.shape)))
        for among in (is_present.sum(), 1)
    )
    return overall | {name: by_class[name] for name in BY_CLASS}


def interval(draws: np.ndarray, estimate: float) -> list[float]:
    """The central 95%, stretched to hold the estimate."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return [float(min(low, estimate)), float(max(high, estimate))]


def difference(
    truth: Sequence[str], first: Sequence[str], second: Sequence[str], groups: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """Two models on the same images: each one's scores, and the second's lead with its interval."""
    classes = classes_among(truth, first, second)
    tallies = [tally(truth, predicted, groups, classes) for predicted in (first, second)]
    one, other = (scores_of(counts.sum(axis=0)) for counts in tallies)
    draws = [resampled(counts, stream) for stream, counts in enumerate(tallies)]
    return {
        name: {
            "first": float(one[name]),
            "second": float(other[name]),
            "difference": (lead := float(other[name] - one[name])),
            "interval": interval(draws[1][name] - draws[0][name], lead),
        }
        for name in OVERALL
    }

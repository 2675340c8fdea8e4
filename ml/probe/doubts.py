"""Finding labels that are likely wrong."""

from typing import NamedTuple

import numpy as np

from ml.probe.lessons import Pictures
from ml.probe.ridge import Basis, gram, sharpness_for

PENALTY = 0.15
MAX_CENTRES = 2048
MAX_FOLD = 200
CLEANING_ROUNDS = 2
# A target becomes softmax(BELIEF × scores + TRUST at the given label), so a label starts at odds of 9 to 1.
BELIEF, TRUST = 6.0, 2.2
# The most labels that are listed, and the lead below which the fit plainly agrees with one.
DOUBTED_SHARE, LEAST_LEAD = 0.15, -0.6


class Doubts(NamedTuple):
    rivals: np.ndarray  # For each picture, the likeliest class other than its label.
    leads: np.ndarray  # How far that class leads the label: about 1 if surely wrong, and -1 if surely right.


def most_doubtful(leads: np.ndarray) -> list[int]:
    """The rows that are worth a second look, the likeliest mistake first."""
    worst = np.argsort(-leads)[: int(len(leads) * DOUBTED_SHARE)]
    return worst[leads[worst] > LEAST_LEAD].tolist()


def weigh_labels(pictures: Pictures, targets: np.ndarray) -> Doubts:
    """Each group of near-duplicates is a fold, and is judged by a fit to all the other pictures.

    Wrong labels also mislead that fit, so it is repeated with the doubtful ones given less weight.
    """
    from scipy.special import softmax  # Only now, so that the web process stays small.

    classes, numbers = np.unique(targets, return_inverse=True)
    given = np.eye(len(classes))[numbers]
    predict = OutOfFold(pictures)
    scores = predict(given)
    for _ in range(CLEANING_ROUNDS):
        scores = predict(softmax(BELIEF * scores + TRUST * given, axis=1))
    others = np.where(given, -np.inf, scores)
    return Doubts(classes[others.argmax(axis=1)], others.max(axis=1) - scores[given == 1])


class OutOfFold:
    """Ridge regression gives these without refitting, from the blocks of its hat matrix."""

    def __init__(self, pictures: Pictures) -> None:
        centres = np.random.default_rng(0).permutation(pictures.vectors)[:MAX_CENTRES]
        self.features = Basis(centres, sharpness_for(centres)).expand(pictures.vectors)
        self.solved = self.features @ np.linalg.inv(gram(self.features, PENALTY))
        order = np.argsort(pictures.groups, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(pictures.groups[order])) + 1)
        folds = [rows[start : start + MAX_FOLD] for rows in groups for start in range(0, len(rows), MAX_FOLD)]
        self.folds = [
            (rows, np.linalg.inv(np.eye(len(rows)) - self.solved[rows] @ self.features[rows].T))
            for rows in folds
        ]

    def __call__(self, wanted: np.ndarray) -> np.ndarray:
        centred = wanted - wanted.mean(axis=0)
        residuals = centred - self.solved @ (self.features.T @ centred)
        for rows, inflation in self.folds:
            residuals[rows] = inflation @ residuals[rows]
        return wanted - residuals

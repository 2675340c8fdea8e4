"""Fitting the head to the labels so far, and choosing which pictures to ask about next."""

from typing import NamedTuple

import numpy as np

from ml.probe.ridge import PENALTY, Head, Ridge, kernel, margins, sharpness_for

MIN_LABELS = 10
CANDIDATES = 1500
# Each of these is chosen knowing that the ones before it will be labelled.
CHOSEN_IN_TURN = 80
# A picture whose margin is larger by this is worth e times less.
MARGIN_SCALE = 0.3


class Pictures(NamedTuple):
    vectors: np.ndarray
    groups: np.ndarray  # Near-duplicates share a number.


class Lesson(NamedTuple):
    head: Head | None  # None until there are enough labels, of two classes.
    order: list[int]  # Rows of the unlabelled pictures, the most instructive first.


def learn(labelled: Pictures, targets: np.ndarray, class_count: int, unlabelled: Pictures) -> Lesson:
    """`unlabelled` should come in random order: only the first of a very large number may be weighed."""
    sharpness = sharpness_for(np.concatenate([labelled.vectors[:2000], unlabelled.vectors[:2000]]))
    ridge = Ridge(labelled.vectors, sharpness) if len(targets) else None
    can_suggest = len(targets) >= MIN_LABELS and len(set(targets)) > 1
    head = ridge.fit(targets, class_count) if ridge and can_suggest else None

    # One picture stands for its near-duplicates, and none is asked if one of them has a label.
    firsts = np.sort(np.unique(unlabelled.groups, return_index=True)[1])
    rows = firsts[~np.isin(unlabelled.groups[firsts], labelled.groups)]
    if not len(rows):
        return Lesson(head, [])
    doubt = (
        np.exp(-margins(head.scores(unlabelled.vectors[rows])) / MARGIN_SCALE) if head else np.ones(len(rows))
    )
    best = np.argsort(-doubt, kind="stable")[:CANDIDATES]
    vectors = unlabelled.vectors[rows[best]]
    covariance = ridge.covariance(vectors) if ridge else kernel(vectors, vectors, sharpness)
    return Lesson(head, rows[best][_by_worth(covariance, doubt[best])].tolist())


def _by_worth(covariance: np.ndarray, doubt: np.ndarray) -> list[int]:
    """A label is worth the variance it would remove from all candidates, times the doubt about its class.

    Margin alone asks for outliers, and for many pictures of one kind at once.
    """
    chosen: list[int] = []
    for _ in range(min(CHOSEN_IN_TURN, len(doubt))):
        spread = covariance.diagonal() + PENALTY
        worth = np.einsum("ij,ij->i", covariance, covariance) / spread * doubt
        worth[chosen] = -1
        chosen.append(best := int(worth.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / spread[best])
    return [*chosen, *np.argsort(-worth)[1 : len(doubt) - len(chosen) + 1].tolist()]

"""Fitting the head to the labels so far, and choosing which pictures to ask about next."""

from typing import NamedTuple

import numpy as np

from ml.probe.ridge import Basis, Head, gram, kernel, margins, sharpness_for

MIN_LABELS = 10
PENALTY = 0.3
# Every label counts, but only this many pictures lend a basis function.
MAX_CENTRES = 1024
MAX_GUESSED, GUESS_SHARPNESS, GUESS_WEIGHT = 1500, 8, 0.3
CANDIDATES = 500
# Each of these is chosen knowing that the ones before it will be labelled.
CHOSEN_IN_TURN = 100
# A picture whose margin is larger by this is worth e times less.
MARGIN_SCALE = 0.2


class Pictures(NamedTuple):
    vectors: np.ndarray
    groups: np.ndarray  # Near-duplicates share a number.


class Lesson(NamedTuple):
    head: Head | None  # None until there are enough labels, of two classes.
    order: list[int]  # Rows of the unlabelled pictures, the most instructive first.


def learn(labelled: Pictures, targets: np.ndarray, class_count: int, unlabelled: Pictures) -> Lesson:
    """Both should come in random order, since of very many only the first serve some purposes."""
    pool = unlabelled.vectors[:MAX_GUESSED]
    everything = np.concatenate([labelled.vectors[:MAX_GUESSED], pool])
    basis = Basis(everything[:MAX_CENTRES], sharpness_for(everything))
    features = basis.expand(labelled.vectors)
    system = gram(features, PENALTY)
    inverse = np.linalg.inv(system)
    head = None
    if len(targets) >= MIN_LABELS and len(set(targets)) > 1:
        head = _fit(basis, features, system, np.eye(class_count)[targets], basis.expand(pool))

    # One picture stands for its near-duplicates, and none is asked if one of them has a label.
    firsts = np.sort(np.unique(unlabelled.groups, return_index=True)[1])
    rows = firsts[~np.isin(unlabelled.groups[firsts], labelled.groups)]
    if not len(rows):
        return Lesson(head, [])
    vectors = unlabelled.vectors[rows]
    doubt = np.exp(-margins(head.scores(vectors)) / MARGIN_SCALE) if head else np.ones(len(rows))
    best = np.argsort(-doubt, kind="stable")[:CANDIDATES]
    # What the labels leave unknown about the candidates' scores, seeing the fit as a Gaussian process.
    candidates = basis.expand(vectors[best])
    explained = candidates @ (np.eye(len(inverse)) - PENALTY * inverse) @ candidates.T
    covariance = kernel(vectors[best], vectors[best], basis.sharpness) - explained
    return Lesson(head, rows[best][_by_worth(covariance, doubt[best])].tolist())


def _fit(
    basis: Basis, features: np.ndarray, system: np.ndarray, wanted: np.ndarray, pool: np.ndarray
) -> Head:
    """The labels are mostly of hard pictures, so a second fit also learns from guesses on the `pool`."""
    from scipy.special import softmax  # Only now, so that the web process stays small.

    prior = wanted.mean(axis=0)
    pull = features.T @ (wanted - prior)
    # A class without a label must never win, however low the others fall.
    offsets = np.where(prior > 0, prior, -10)
    guesses = softmax(GUESS_SHARPNESS * (pool @ np.linalg.solve(system, pull) + offsets), axis=1)
    system = system + GUESS_WEIGHT * (pool.T @ pool)
    pull += GUESS_WEIGHT * (pool.T @ (guesses - prior))
    return basis.head(np.linalg.solve(system, pull), offsets)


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

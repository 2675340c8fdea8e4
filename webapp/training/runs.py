"""Describing the long jobs: runs, studies and timings."""

from collections.abc import Sequence
from datetime import date

from ml.errors import InputError
from ml.networks.catalog import AUTO, AUTO_MINUTES, NETWORKS
from ml.studies.tables import PAPERS, selected
from webapp.accounts.models import User
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.samples.models import Dataset
from webapp.training.models import ModelVersion
from webapp.training.snapshots import freeze

MAX_EPOCHS = 1000
MAX_SEED = 2**31 - 1
MAX_FOLDS = 20
MAX_MINUTES = 7 * 24 * 60


def draft_run(
    dataset: Dataset,
    model: str,
    preset: str = "",
    epochs: int | None = None,
    seed: int = 0,
    user: User | None = None,
    split: str = "groups",
    test_from: date | None = None,
    folds: int | None = None,
    minutes: float | None = None,
) -> Job:
    """Freeze the labels and describe the job. Without a `preset`, the worker picks one for its hardware."""
    _check(epochs, seed)
    if folds is not None and not 2 <= folds <= MAX_FOLDS:
        raise InputError(f"The number of folds must be from 2 to {MAX_FOLDS}.")
    if minutes is not None and not (model == AUTO and 0 < minutes <= MAX_MINUTES):
        raise InputError(
            f"Only auto takes a time budget, of more than 0 and at most {MAX_MINUTES:,} minutes."
        )
    if model == AUTO and (preset or epochs):
        raise InputError("Auto chooses the preset and the epochs itself. Give it a time budget instead.")
    parameters = {
        "snapshot": freeze(dataset, split, test_from, folds or 0).pk,
        "network": model,
        "preset": preset,
        "epochs": epochs,
        "seed": seed,
        "folds": folds or 0,
        "minutes": minutes or AUTO_MINUTES,
    }
    name = "the best model for this machine" if model == AUTO else NETWORKS[model].title
    return queue.draft("train", f"Train {name} on {dataset}", parameters, user)


def draft_study(
    dataset: Dataset,
    paper: str = "",
    only: Sequence[str] = (),
    preset: str = "",
    epochs: int | None = None,
    seed: int = 0,
    user: User | None = None,
    split: str = "groups",
    test_from: date | None = None,
) -> Job:
    """Without a `paper`, it is the one whose tables `only` names, or else the one for the dataset's task."""
    _check(epochs, seed)
    named = [key for key, one in PAPERS.items() if {table.key for table in one.tables} & set(only)]
    paper = (
        paper or next(iter(named), "") or next(key for key, one in PAPERS.items() if one.task == dataset.task)
    )
    selected(paper, list(only))
    parameters = {
        "snapshot": freeze(dataset, split, test_from).pk,
        "network": paper,
        "only": list(only),
        "preset": preset,
        "epochs": epochs,
        "seed": seed,
    }
    return queue.draft("study", f"The {PAPERS[paper].title} paper's study on {dataset}", parameters, user)


def draft_speed_up(version: ModelVersion, user: User | None = None) -> Job:
    return queue.draft("speed_up", f"Time {version} on this machine", {"model": version.pk}, user)


def _check(epochs: int | None, seed: int) -> None:
    if not 0 <= seed <= MAX_SEED or (epochs is not None and not 1 <= epochs <= MAX_EPOCHS):
        raise InputError(f"Epochs must be from 1 to {MAX_EPOCHS}, and the seed from 0 to {MAX_SEED}.")

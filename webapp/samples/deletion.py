"""Deleting a dataset, and undoing that. webapp.safekeeping.purging removes it for good."""

from itertools import count

from django.db import transaction
from django.utils import timezone

from ml.errors import InputError
from webapp.core.names import MAX_NAME_LENGTH
from webapp.jobs import queue
from webapp.samples.models import DAYS_TO_UNDO, Dataset


@transaction.atomic
def delete(dataset: Dataset) -> None:
    """Its name is free at once. Labels that are still on their way are stored, and come back with it."""
    dataset.refresh_from_db()
    if dataset.deleted_at:
        return
    for job in queue.in_progress():
        imports_into = job.parameters.get("to", {}).get("dataset", "").strip()
        if job.parameters.get("dataset") == dataset.pk or imports_into == dataset.name:
            queue.cancel(job)
    dataset.former_name, dataset.name = dataset.name, _free_name(dataset.name, "deleted")
    dataset.deleted_at = timezone.now()
    dataset.save()


@transaction.atomic
def restore(dataset: Dataset) -> None:
    dataset.refresh_from_db()
    if not dataset.deleted_at:
        return
    if not Dataset.with_deleted.restorable().filter(pk=dataset.pk).exists():
        raise InputError(
            f"{dataset.former_name} was deleted over {DAYS_TO_UNDO} days ago. Only a backup has it now."
        )
    is_taken = Dataset.with_deleted.filter(name=dataset.former_name).exists()
    dataset.name = _free_name(dataset.former_name, "restored") if is_taken else dataset.former_name
    # A model that was deployed meanwhile has yet to score it.
    dataset.former_name, dataset.deleted_at, dataset.revision = "", None, dataset.revision + 1
    dataset.save()


def _free_name(name: str, word: str) -> str:
    endings = (f" ({word} {number})" if number > 1 else f" ({word})" for number in count(1))
    names = (name[: MAX_NAME_LENGTH - len(ending)] + ending for ending in endings)
    return next(one for one in names if not Dataset.with_deleted.filter(name=one).exists())

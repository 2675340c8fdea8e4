"""Removing deleted datasets once that can no longer be undone. Models and studies keep what they rest on."""

import time
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from webapp.audit.recorder import Recorder
from webapp.core.database import in_turns
from webapp.jobs.queue import in_progress
from webapp.labeling.models import Label
from webapp.probe.models import Doubt, Embedding, Probe, StoredHead
from webapp.safekeeping.orphans import AT_ONCE, discard_unused
from webapp.samples.models import Dataset
from webapp.samples.originals import empty_bin
from webapp.training.models import Prediction, SnapshotItem

SECONDS_PER_TURN = 10


def purge_deleted() -> None:
    """Works for a few seconds at most, and goes on at the next call."""
    empty_bin()
    deadline, deleted = time.monotonic() + SECONDS_PER_TURN, Dataset.with_deleted.deleted()
    for dataset in deleted.filter(is_purged=False).exclude(pk__in=deleted.restorable()):
        for _ in in_turns(_purge(dataset)):
            if time.monotonic() > deadline:
                return


def _purge(dataset: Dataset) -> Iterator[None]:
    """Yields between transactions."""
    awaited = [pk for job in in_progress() if (pk := job.parameters.get("snapshot"))]
    if dataset.snapshots.filter(pk__in=awaited).exists():
        return
    unused = dataset.snapshots.filter(versions=None, studies=None)
    yield from _delete(SnapshotItem.objects.filter(snapshot__in=unused))
    unused.delete()
    for samples in _portions(
        dataset.samples.exclude(Exists(SnapshotItem.objects.filter(sample=OuterRef("pk"))))
    ):
        hashes = list(samples.values_list("sha256", flat=True))
        samples.delete()
        discard_unused(hashes)
        yield
    yield from _delete(Label.objects.filter(sample__dataset=dataset))
    yield from _delete(Prediction.objects.filter(sample__dataset=dataset, is_test=False))
    for model in (Embedding, Doubt, Probe, StoredHead):
        yield from _delete(model._default_manager.filter(dataset=dataset))
    with Recorder(lambda: {"request": "Purge of deleted datasets"}).watching(), transaction.atomic():
        if dataset.snapshots.exists():
            Dataset.with_deleted.filter(pk=dataset.pk).update(is_purged=True)
        else:
            dataset.delete()


def _delete(rows: QuerySet[Any]) -> Iterator[None]:
    for portion in _portions(rows):
        portion.delete()
        yield


def _portions(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    while ids := list(rows.order_by().values_list("pk", flat=True)[:AT_ONCE]):
        yield rows.model._default_manager.filter(pk__in=ids)

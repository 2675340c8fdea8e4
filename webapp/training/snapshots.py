"""Freezing a dataset's labels, weather and split."""

from datetime import date

from django.db import transaction

from ml.training.splits import folds_of
from webapp.core.database import update_each
from webapp.samples.models import Dataset, Sample
from webapp.training.models import Method, Snapshot, SnapshotItem, Split
from webapp.training.sides import Sides

SPLIT_CHOICES = ("groups", "time")


def freeze(
    dataset: Dataset,
    split: str = "groups",
    test_from: date | None = None,
    folds: int = 0,
    to_train: bool = True,
) -> Snapshot:
    """Refuses, before anything is stored, labels that are too few for the split or for the `folds`."""
    by_time = split == "time" or test_from is not None
    if by_time and not test_from:
        earlier = dataset.snapshots.filter(split_method=Method.TIME).order_by("pk").last()
        test_from = earlier.test_from if earlier else None
    sides = Sides(dataset, by_time, test_from, to_train)
    snapshot = Snapshot(dataset=dataset, split_method=sides.method, test_from=sides.test_from)
    items = [
        SnapshotItem(
            snapshot=snapshot,
            sample=sample,
            label=sample.label,
            split=sides.split[row],
            weather=sample.weather,
            group=sides.groups[row],
            leak=sides.leaks.get(row, ""),
        )
        for row, sample in enumerate(sides.samples)
        if row in sides.split
    ]
    if folds:
        folds_of([item.example() for item in items if item.split != Split.TEST], folds)
    with transaction.atomic():
        snapshot.save()
        SnapshotItem.objects.bulk_create(items)
        if not by_time:
            _settle(items)
    return snapshot


def _settle(items: list[SnapshotItem]) -> None:
    """From now on each picture keeps its side, and the labelling pages suggest nothing for a test picture."""
    moved = [item for item in items if item.sample.side != item.split]
    for item in moved:
        item.sample.side, item.sample.is_reserved = item.split, item.split == Split.TEST
    update_each(Sample, [item.sample for item in moved], ["side", "is_reserved"])

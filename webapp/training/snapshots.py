"""Freezing a dataset's labels, weather and split."""

from collections.abc import Sequence
from datetime import date

from django.db import transaction

from ml.errors import InputError
from ml.training.splits import folds_of
from webapp.core.database import in_portions, in_turns, update_each
from webapp.samples.models import Dataset, Sample
from webapp.training.models import Method, Snapshot, SnapshotItem, Split
from webapp.training.sides import Sides
from webapp.weather.models import Station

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
    _check_weather_is_whole(dataset)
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
    # If this is cut short, no job is ever given the snapshot.
    snapshot.save()
    for portion in in_turns(in_portions(items)):
        with transaction.atomic():
            SnapshotItem.objects.bulk_create(portion)
            if not by_time:
                _settle(portion)
    return snapshot


def _check_weather_is_whole(dataset: Dataset) -> None:
    for station in Station.objects.changing():
        if dataset.samples.filter(station=station).exists():
            raise InputError(f"The weather of {station} is being changed. Try again when that has ended.")


def _settle(items: Sequence[SnapshotItem]) -> None:
    """From now on each picture keeps its side, and the labelling pages suggest nothing for a test picture."""
    moved = [item for item in items if item.sample.side != item.split]
    for item in moved:
        item.sample.side, item.sample.is_reserved = item.split, item.split == Split.TEST
    update_each(Sample, [item.sample for item in moved], ["side", "is_reserved"])

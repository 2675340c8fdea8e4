"""Freezing a dataset's labels, and splitting them."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction

from ml.errors import InputError
from ml.training.splits import hold_out
from webapp.labeling.models import Label
from webapp.samples.models import Dataset, Sample, Status, day_of
from webapp.training.models import Snapshot, SnapshotItem, Split

TEST_SHARE, VALIDATION_SHARE = 0.2, 0.15
# One to learn from and one to validate on.
MIN_PER_CLASS = 2


def freeze(dataset: Dataset) -> Snapshot:
    samples = list(dataset.samples.filter(status=Status.LABELLED).detailed().order_by("sha256"))
    test, method = [sample for sample in samples if sample.split == Split.TEST], "folders"
    if not test and Label.objects.standing().filter(sample__dataset=dataset).exclude(suggestion="").exists():
        test, method = _reserved(dataset, samples)
    elif not test:
        test, method = _hold_out(samples, TEST_SHARE, leave=MIN_PER_CLASS)
    rest = _without(samples, test)
    counts = Counter(sample.label for sample in rest)
    rest = [sample for sample in rest if counts[sample.label] >= MIN_PER_CLASS]
    if len({sample.label for sample in rest}) < 2 or not test:
        raise _too_few(dataset, samples, rest, method)
    validation, _ = _hold_out(rest, VALIDATION_SHARE, leave=1)
    parts = {Split.TRAIN: _without(rest, validation), Split.VALIDATION: validation, Split.TEST: test}
    with transaction.atomic():
        snapshot = Snapshot.objects.create(dataset=dataset, split_method=method)
        SnapshotItem.objects.bulk_create(
            SnapshotItem(
                snapshot=snapshot, sample=sample, label=sample.label, split=split, weather=sample.weather
            )
            for split, members in parts.items()
            for sample in members
        )
    return snapshot


def _hold_out(samples: Sequence[Sample], share: float, leave: int) -> tuple[list[Sample], str]:
    """Frames of one camera on one day look alike, so days are kept whole wherever there are enough."""
    labels = [sample.label for sample in samples]
    held = hold_out(labels, list(map(_day, samples)), share, leave)
    by_day = not held.ungrouped and all(sample.clock for sample in samples)
    return [samples[index] for index in sorted(held.indices)], "days" if by_day else "images"


def _reserved(dataset: Dataset, samples: Sequence[Sample]) -> tuple[list[Sample], str]:
    """Pictures that the probe chose, or that were labelled beside its guess, are no fair test."""
    test = [sample for sample in samples if sample.is_reserved]
    if not test:
        raise InputError(
            f"No test image of {dataset} has a label yet. They are the ones shown without a suggestion: "
            "label some more, one at a time."
        )
    shares_a_day = set(map(_day, test)) & set(map(_day, _without(samples, test)))
    return test, "drawn_days" if all(sample.clock for sample in test) and not shares_a_day else "drawn"


def _day(sample: Sample) -> str:
    return day_of(sample.station_id, sample.clock, sample.sha256)


def _without(samples: Sequence[Sample], taken: Sequence[Sample]) -> list[Sample]:
    ids = {sample.pk for sample in taken}
    return [sample for sample in samples if sample.pk not in ids]


def _too_few(dataset: Dataset, samples: Sequence[Sample], rest: Sequence[Sample], method: str) -> InputError:
    counts = Counter(sample.label for sample in samples)
    held = ", ".join(f"{count} {label}" for label, count in counts.most_common()) or "no labels"
    if method == "folders":
        need = f"{MIN_PER_CLASS} labelled images outside the test folder"
        held += f", of which {len(rest)} can be trained on"
    else:
        need = f"{MIN_PER_CLASS + 1} labelled images"
    return InputError(f"Training needs at least two classes, each with {need}. {dataset} has {held}.")

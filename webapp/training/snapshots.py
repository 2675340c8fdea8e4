"""Freezing a dataset's labels, and splitting them."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction

from ml.errors import InputError
from ml.training.splits import hold_out
from webapp.samples.models import Dataset, Sample
from webapp.training.models import Snapshot, SnapshotItem, Split

TEST_SHARE, VALIDATION_SHARE = 0.2, 0.15
# One to learn from and one to validate on.
MIN_PER_CLASS = 2


def freeze(dataset: Dataset) -> Snapshot:
    samples = list(dataset.samples.exclude(label="").detailed().order_by("sha256"))
    test, method = [sample for sample in samples if sample.split == Split.TEST], "folders"
    if not test:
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
    days = [
        f"{sample.station_id} {sample.clock[:10]}" if sample.clock else sample.sha256 for sample in samples
    ]
    held = hold_out(labels, days, share, leave)
    by_day = not held.ungrouped and all(sample.clock for sample in samples)
    return [samples[index] for index in sorted(held.indices)], "days" if by_day else "images"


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

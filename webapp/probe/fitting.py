"""Drawing a dataset's test pictures, and refitting its head and plan."""

import secrets

import numpy as np
from django.db import transaction

from ml.probe import reserve
from ml.probe.lessons import learn
from webapp.core.database import in_portions, in_turns, portions_of, update_each
from webapp.probe import vectors
from webapp.probe.models import Probe, StoredHead
from webapp.samples.models import Dataset, Sample, SampleQuerySet, Status, day_of

# A fit takes a fresh random share of a large dataset, so that it stays a matter of seconds.
MAX_LABELLED, MAX_UNLABELLED, MAX_TESTED = 10_000, 10_000, 2000
PLAN_LENGTH = 400
DAY_COLUMNS = ("station", "clock", "sha256")


def draw_lots(dataset: Dataset) -> None:
    """Decide, for good, which new pictures are kept for testing. A test folder decides instead."""
    samples = dataset.samples.order_by()
    if samples.filter(split="test").exists():
        for side, is_test in ((samples.filter(split="test"), True), (samples.exclude(split="test"), False)):
            for misplaced in portions_of(side.exclude(is_reserved=is_test)):
                misplaced.update(is_reserved=is_test)
    elif undrawn := list(samples.filter(is_reserved=None).values_list("pk", *DAY_COLUMNS)):
        some = samples.order_by("sha256").values_list("is_reserved", *DAY_COLUMNS)[:5000]
        by_day = reserve.is_fair(
            [reserve.is_drawn(day_of(*row)) if lot is None else lot for lot, *row in some]
        )
        for portion in in_turns(in_portions(undrawn)):
            drawn = [
                Sample(pk=pk, is_reserved=reserve.is_drawn(day_of(station, clock if by_day else "", sha256)))
                for pk, station, clock, sha256 in portion
            ]
            with transaction.atomic():
                update_each(Sample, drawn, ["is_reserved"])


def refit(dataset: Dataset) -> None:
    """Pictures that are kept for testing neither teach the head nor enter the plan."""
    usable = dataset.samples.all().filter(is_reserved=False)
    labelled, targets = _some(dataset, usable.filter(status=Status.LABELLED), MAX_LABELLED)
    unlabelled, _ = _some(dataset, usable.filter(status=Status.OPEN), MAX_UNLABELLED)
    if not labelled.ids and not unlabelled.ids:
        return
    head, order = learn(labelled.pictures, targets, len(dataset.classes), unlabelled.pictures)
    reserved = dataset.samples.all().filter(is_reserved=True, status=Status.LABELLED)
    tested, truths = _some(dataset, reserved, MAX_TESTED if head else 0)
    # One that has a near-duplicate among the labels would be too easy.
    is_fair = ~np.isin(tested.pictures.groups, labelled.pictures.groups)
    right = (head.scores(tested.pictures.vectors).argmax(axis=1) == truths)[is_fair].sum() if head else 0
    with transaction.atomic():
        StoredHead.objects.filter(dataset=dataset).delete()
        if head:
            StoredHead.objects.create(dataset=dataset, content=head.to_bytes())
        Probe.objects.filter(dataset=dataset).update(
            learnt_from=len(targets) if head else 0,
            tested_on=is_fair.sum(),
            right_on=right,
            plan=[unlabelled.ids[row] for row in order[:PLAN_LENGTH]],
        )


def _some(dataset: Dataset, samples: SampleQuerySet, most: int) -> tuple[vectors.Embedded, np.ndarray]:
    """Up to `most` embedded samples, in random order, with their class numbers."""
    # Hashes are random and indexed, so reading on from any one gives a random share.
    ordered = samples.filter(embedding__isnull=False).order_by("sha256").values_list("pk", "label")
    start = secrets.token_hex(4)
    labels = dict(ordered.filter(sha256__gte=start)[:most])
    labels |= dict(ordered.filter(sha256__lt=start)[: most - len(labels)])
    keys = dataset.class_keys
    return vectors.load(list(labels)), np.array(
        [keys.index(key) for key in labels.values() if key], dtype=int
    )

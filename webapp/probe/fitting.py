"""Drawing a dataset's test pictures, and refitting its head and plan."""

import secrets

import numpy as np
from django.db import transaction
from django.utils import timezone

from ml.probe.lessons import learn
from ml.probe.reserve import draw
from ml.tasks import TASKS
from webapp.core.database import update_each
from webapp.probe import vectors
from webapp.probe.models import Probe, StoredHead
from webapp.samples.models import Dataset, Sample, SampleQuerySet, Status, day_of

# A fit takes a fresh random share of a large dataset, so that it stays a matter of seconds.
MAX_LABELLED, MAX_UNLABELLED, MAX_TESTED = 10_000, 10_000, 2000
PLAN_LENGTH = 400


def draw_lots(dataset: Dataset) -> None:
    """Decide, for good, which new pictures are kept for testing. A test folder decides instead."""
    samples = dataset.samples.order_by()
    if samples.filter(split="test").exists():
        samples.filter(split="test").exclude(is_reserved=True).update(is_reserved=True)
        samples.filter(is_reserved=None).update(is_reserved=False)
    elif samples.filter(is_reserved=None).exists():
        rows = list(samples.values_list("sha256", "station", "clock", "pk", "is_reserved"))
        lots = draw(
            [row[0] for row in rows], [day_of(station, clock, name) for name, station, clock, *_ in rows]
        )
        drawn = [
            Sample(pk=pk, is_reserved=lot)
            for (*_, pk, old), lot in zip(rows, lots, strict=True)
            if old is None
        ]
        for start in range(0, len(drawn), 5000):
            with transaction.atomic():
                update_each(Sample, drawn[start : start + 5000], ["is_reserved"])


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
    right = (head.scores(tested.pictures.vectors).argmax(axis=1) == truths).sum() if head else 0
    with transaction.atomic():
        StoredHead.objects.filter(dataset=dataset).delete()
        if head:
            StoredHead.objects.create(dataset=dataset, content=head.to_bytes())
        Probe.objects.filter(dataset=dataset).update(
            fitted_at=timezone.now(),
            learnt_from=len(targets) if head else 0,
            tested_on=len(truths),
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
    keys = TASKS[dataset.task].class_keys
    return vectors.load(list(labels)), np.array(
        [keys.index(key) for key in labels.values() if key], dtype=int
    )

"""Runs in a worker, never in the web process."""

import time
from collections.abc import Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import zip_longest

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from ml.errors import InputError
from ml.probe.embedding import Embedder
from ml.probe.likeness import fingerprint
from ml.progress import Step
from webapp.jobs.claim import Claim
from webapp.probe import fitting, upkeep
from webapp.probe.doubts import find_doubts
from webapp.probe.models import Probe
from webapp.probe.vectors import Grouper
from webapp.samples.models import Dataset, Sample, Status

BATCH = 8
# While embedding goes on, the head is refitted this often if there are new labels, and else less often.
SECONDS_PER_TURN, TURNS_PER_FIT = 4, 10
# Weighing waits for a pause in the labelling, but no longer than this.
MAX_WEIGHING_DELAY = timedelta(minutes=5)

warm_embedder = lru_cache(maxsize=1)(Embedder)


def learn_from_labels(claim: Claim) -> None:
    dataset = Dataset.objects.get(pk=claim.job.parameters["dataset"])
    probe, _ = Probe.objects.get_or_create(dataset=dataset)
    row, changes = Probe.objects.filter(pk=probe.pk), upkeep.changes(dataset)
    if probe.drawn_revision != dataset.revision:
        fitting.draw_lots(dataset)
        row.update(drawn_revision=dataset.revision)
    if probe.embedded_revision != dataset.revision or probe.urgent_id:
        _embed_in_turns(claim, dataset)
        row.update(embedded_revision=dataset.revision)
    claim.progress(Step(1, "Fitting"))
    fitting.refit(dataset)
    is_overdue = not probe.weighed_at or timezone.now() - probe.weighed_at > MAX_WEIGHING_DELAY
    if is_overdue or upkeep.changes(dataset) == changes:
        claim.progress(Step(1, "Weighing the labels"))
        find_doubts(dataset)
    with claim.finishing() as outcome:
        row.update(seen_changes=changes)
        outcome.update(url=reverse("label-progress", args=[dataset.name]))


def _embed_in_turns(claim: Claim, dataset: Dataset) -> None:
    waiting, total, grouper = _waiting(dataset), dataset.samples.count(), Grouper(dataset)
    row, fitted_changes, turn = Probe.objects.filter(dataset=dataset), None, 0
    while True:
        deadline = time.monotonic() + SECONDS_PER_TURN
        if urgent := row.values_list("urgent", flat=True).get():
            _embed(claim, grouper, [urgent])
            row.filter(urgent=urgent).update(urgent=None)
        while waiting and time.monotonic() < deadline:
            claim.progress(Step(1 - len(waiting) / total, f"{len(waiting):,} images to embed"))
            _embed(claim, grouper, [waiting.pop() for _ in range(min(BATCH, len(waiting)))])
        if not waiting:
            return
        turn, changes = turn + 1, upkeep.changes(dataset)
        if changes != fitted_changes or turn % TURNS_PER_FIT == 0:
            # People's newest labels teach nothing until their pictures are embedded.
            _embed(claim, grouper, _labelled_by_people(dataset))
            fitting.refit(dataset)
            fitted_changes = changes
        claim.give_way()


def _waiting(dataset: Dataset) -> list[int]:
    """To be taken from the end: labelled and unlabelled by turns, at random, so that any part is of use."""
    rows = list(dataset.samples.filter(embedding=None).order_by("sha256").values_list("pk", "status"))
    pairs = zip_longest(
        (pk for pk, status in rows if status == Status.LABELLED),
        (pk for pk, status in rows if status != Status.LABELLED),
    )
    return [pk for pair in pairs for pk in pair if pk][::-1]


def _labelled_by_people(dataset: Dataset) -> list[int]:
    labelled = dataset.samples.filter(labeller__isnull=False, embedding=None).order_by()
    return list(labelled.values_list("pk", flat=True)[: 2 * BATCH])


def _embed(claim: Claim, grouper: Grouper, ids: Sequence[int]) -> None:
    samples = list(Sample.objects.filter(pk__in=ids, embedding=None))
    if not samples:
        return
    embedder = warm_embedder(settings.WEIGHTS_DIR)
    try:
        vectors = embedder([sample.file_path for sample in samples])
    except InputError as error:
        # One lost file must not keep the others from being embedded.
        if len(samples) == 1:
            claim.job.log.create(text=f"{samples[0].path} was not embedded. {error}")
            return
        for sample in samples:
            _embed(claim, grouper, [sample.pk])
    else:
        for sample, vector in zip(samples, vectors, strict=True):
            grouper.store(sample.pk, vector, fingerprint(sample.file_path))

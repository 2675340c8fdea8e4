"""Runs in a worker, never in the web process."""

import os
import time
from collections.abc import Sequence
from functools import lru_cache
from itertools import count, zip_longest

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from threadpoolctl import threadpool_limits

from ml.probe.embedding import Embedder
from ml.probe.likeness import fingerprint
from ml.progress import Step
from webapp.jobs.claim import Claim, Stopped
from webapp.probe import fitting, upkeep
from webapp.probe.doubts import find_doubts
from webapp.probe.models import Probe
from webapp.probe.vectors import Grouper
from webapp.samples.batches import each_readable
from webapp.samples.models import Dataset, Sample, Status

BATCH = 8
# While embedding goes on, the head is refitted this often if there are new labels, and else less often.
SECONDS_PER_TURN, TURNS_PER_FIT = 4, 10
# The most of the time that weighing the labels may take, since a large dataset needs minutes.
WEIGHING_SHARE = 0.1

warm_embedder = lru_cache(maxsize=1)(Embedder)


class Fitter:
    """Refits when the labels have changed. Long work calls it now and then, so that suggestions keep up."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.fitted_changes: int | None = None

    def refit(self, even_if_unchanged: bool = False) -> None:
        changes = upkeep.changes(self.dataset)
        if even_if_unchanged or changes != self.fitted_changes:
            fitting.refit(self.dataset)
            self.fitted_changes = changes


def learn_from_labels(claim: Claim) -> None:
    dataset = Dataset.objects.filter(pk=claim.job.parameters["dataset"]).first()
    if dataset is None:
        raise Stopped
    probe, _ = Probe.objects.get_or_create(dataset=dataset)
    row, changes, fitter = Probe.objects.filter(pk=probe.pk), upkeep.changes(dataset), Fitter(dataset)
    # Read after the changes, so that an import in between cannot be missed.
    dataset.refresh_from_db()
    # The other half of the cores is for the people who are labelling.
    with threadpool_limits(max((os.cpu_count() or 1) // 2, 1), "blas"):
        if probe.drawn_revision != dataset.revision:
            fitting.draw_lots(dataset)
            row.update(drawn_revision=dataset.revision)
        if probe.embedded_revision != dataset.revision or probe.urgent_id:
            _embed_in_turns(claim, fitter)
            row.update(embedded_revision=dataset.revision)
        claim.progress(Step(1, "Fitting"))
        fitter.refit(even_if_unchanged=True)
        if probe.may_weigh:
            _weigh(claim, fitter)
    with claim.finishing() as outcome:
        row.update(seen_changes=changes)
        outcome.update(url=reverse("label-progress", args=[dataset.name]))


def _weigh(claim: Claim, fitter: Fitter) -> None:
    def keep_up(step: Step) -> None:
        claim.progress(step)
        fitter.refit()

    started, changes = timezone.now(), upkeep.changes(fitter.dataset)
    find_doubts(fitter.dataset, keep_up)
    next_time = started + (timezone.now() - started) / WEIGHING_SHARE
    Probe.objects.filter(dataset=fitter.dataset).update(weighed_changes=changes, weigh_after=next_time)


def _embed_in_turns(claim: Claim, fitter: Fitter) -> None:
    dataset = fitter.dataset
    waiting, total, grouper = _waiting(dataset), dataset.samples.count(), Grouper(dataset)
    row = Probe.objects.filter(dataset=dataset)
    for turn in count(1):
        deadline = time.monotonic() + SECONDS_PER_TURN
        if urgent := row.values_list("urgent", flat=True).get():
            _embed(claim, grouper, [urgent])
            row.filter(urgent=urgent).update(urgent=None)
        while waiting and time.monotonic() < deadline:
            claim.progress(Step(1 - len(waiting) / total, f"{len(waiting):,} images to embed"))
            _embed(claim, grouper, [waiting.pop() for _ in range(min(BATCH, len(waiting)))])
        if not waiting:
            return
        # People's newest labels teach nothing until their pictures are embedded.
        _embed(claim, grouper, _labelled_by_people(dataset))
        fitter.refit(even_if_unchanged=turn % TURNS_PER_FIT == 0)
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
    embedded = each_readable(
        samples, lambda some: embedder([one.file_path for one in some]), claim.job, "embedded"
    )
    for sample, vector in embedded:
        grouper.store(sample.pk, vector, fingerprint(sample.file_path))

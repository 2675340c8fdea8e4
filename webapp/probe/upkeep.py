"""Keeping each dataset's probe job going. The scheduler calls this, so imports and labels need not."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from webapp.jobs import queue
from webapp.jobs.models import Job, Status
from webapp.probe.models import Probe
from webapp.samples.models import Dataset, Sample

# How long after a job's end it may run again.
REST = timedelta(seconds=2)
REST_AFTER_FAILURE = timedelta(minutes=5)


def changes(dataset: Dataset) -> int:
    return dataset.tallies.aggregate(total=Sum("changes", default=0))["total"]


def draft_job(dataset: Dataset) -> Job:
    return queue.draft("probe", f"Learn from the labels of {dataset}", {"dataset": dataset.pk})


def draft_check(dataset: Dataset) -> Job:
    """A job that weighs the labels, however lately that was done."""
    Probe.objects.filter(dataset=dataset).update(weigh_after=None)
    return draft_job(dataset)


def refresh_probes() -> None:
    datasets = Dataset.objects.annotate(changes=Sum("tallies__changes", default=0))
    for dataset in datasets.select_related("probe__job").defer("probe__plan"):
        probe = getattr(dataset, "probe", None)
        if probe is None or probe.job is None or _is_due(probe, probe.job, dataset.changes):
            with transaction.atomic():
                job = queue.run_again(probe.job) if probe and probe.job else queue.enqueue(draft_job(dataset))
                Probe.objects.update_or_create(dataset=dataset, defaults={"job": job})


def hurry(sample: Sample) -> None:
    Probe.objects.filter(dataset=sample.dataset_id).update(urgent=sample)


def _is_due(probe: Probe, job: Job, changes: int) -> bool:
    if job.is_active or job.finished_at is None:
        return False
    rested = timezone.now() - job.finished_at
    if job.status != Status.SUCCEEDED:
        return rested > REST_AFTER_FAILURE
    is_behind = changes != probe.seen_changes or (changes != probe.weighed_changes and probe.may_weigh)
    return rested > REST and (is_behind or probe.urgent_id is not None)

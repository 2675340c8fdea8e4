"""Deploying a model, and keeping its predictions up to date."""

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Sum

from webapp.accounts.models import User
from webapp.jobs import queue
from webapp.jobs.models import ACTIVE
from webapp.monitoring.models import Deployment
from webapp.samples.models import Dataset, Sample, SampleQuerySet, undeleted
from webapp.training.models import ModelVersion


@transaction.atomic
def deploy(version: ModelVersion, user: User | None, score_existing: bool = True) -> Deployment:
    previous, scores_after = None, Sample.objects.aggregate(last=Max("pk", default=0))["last"]
    if old := Deployment.objects.filter(task=version.task).first():
        previous = old.previous if old.version == version else old.version
        if version in (old.version, old.previous):
            # Scoring again, or rolling back, must still cover the pictures that came in the meantime.
            scores_after = old.scores_after or scores_after
        if old.job:
            queue.cancel(old.job)
        old.delete()
    deployment = Deployment.objects.create(
        task=version.task,
        version=version,
        previous=previous,
        scores_after=0 if score_existing else scores_after,
        deployed_by=user,
    )
    _queue_scoring(deployment)
    return deployment


def score_new_images() -> None:
    """The scheduler calls this, so imports need not know of models."""
    for deployment in Deployment.objects.exclude(job__status__in=ACTIVE):
        if deployment.seen_revision != _revision(deployment.task):
            _queue_scoring(deployment)


def unscored(deployment: Deployment) -> SampleQuerySet:
    """Images without a prediction, or whose weather has changed since one that could depend on it."""
    version = deployment.version
    current = version.predictions.filter(is_test=False, sample=OuterRef("pk"))
    if version.card["weather_ranges"]:
        current = current.filter(sample_revision=OuterRef("revision"))
    return Sample.objects.all().filter(
        ~Exists(current), undeleted(), dataset__task=version.task, pk__gt=deployment.scores_after
    )


def _revision(task: str) -> int:
    return Dataset.with_deleted.filter(task=task).aggregate(total=Sum("revision", default=0))["total"]


@transaction.atomic
def _queue_scoring(deployment: Deployment) -> None:
    version, row = deployment.version, Deployment.objects.filter(pk=deployment.pk)
    if row.update(seen_revision=_revision(deployment.task)) and unscored(deployment).exists():
        row.update(
            job=queue.enqueue(queue.draft("score", f"Score images with {version}", {"model": version.pk}))
        )
        deployment.refresh_from_db()

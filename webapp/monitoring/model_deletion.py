"""Deleting a model version. It is here, since only this app knows all that may rest on one."""

import shutil
from collections.abc import Iterator
from functools import partial

from django.db import transaction
from filelock import Timeout

from ml.errors import InputError
from webapp.core.database import portions_of
from webapp.core.storage import backup_lock
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.monitoring.models import Day, Deployment, Event, VideoScan
from webapp.samples.models import Dataset
from webapp.training.models import ModelVersion


def obstacles(version: ModelVersion) -> Iterator[str]:
    """Why it cannot be deleted."""
    if Deployment.objects.filter(version=version).exists():
        yield "It is deployed."
    # A frame is added to its day in the transaction that judges it, and the days are far fewer.
    if Day.objects.filter(model_id=version.pk).exists():
        yield "It has judged cameras' frames, which are kept for good."
    if Event.objects.filter(model_id=version.pk).exists():
        yield "Sandstorm events rest on it."
    if VideoScan.objects.filter(model_id=version.pk).exists():
        yield "Video scans rest on it."
    if any(job.parameters.get("model") == version.pk for job in queue.in_progress()):
        yield "A job is using it."


def delete(version: ModelVersion) -> None:
    """With its files and predictions. Labels, its snapshot and its jobs stay."""
    try:
        # A backup copies the files long after it has listed them.
        lock = backup_lock().acquire(timeout=0)
    except Timeout:
        raise InputError("A backup or another deletion is under way. Try again when it has ended.") from None
    with lock:
        # There may be millions. If this is cut short, deploying the model scores those pictures again.
        for portion in portions_of(version.predictions.filter(is_test=False)):
            with transaction.atomic():
                _check(version)
                portion.delete()
        _delete_the_rest(version)


def _check(version: ModelVersion) -> None:
    if reasons := " ".join(obstacles(version)):
        raise InputError(f"{version} cannot be deleted. {reasons}")


@transaction.atomic
def _delete_the_rest(version: ModelVersion) -> None:
    _check(version)
    for job in Job.objects.filter(kind__in=("train", "receive_model", "speed_up")).only("result"):
        if job.result.get("url") == version.get_absolute_url():
            del job.result["url"]
            job.save(update_fields=["result"])
    # The purge then frees the pictures that it has kept only for this model.
    Dataset.with_deleted.filter(snapshots__versions=version, is_purged=True).update(is_purged=False)
    ModelVersion.objects.filter(pk=version.pk).delete()
    transaction.on_commit(partial(shutil.rmtree, version.path, ignore_errors=True))

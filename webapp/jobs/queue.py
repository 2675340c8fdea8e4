"""Putting jobs in the queue, and taking them out."""

import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from webapp.accounts.models import User
from webapp.celery import app
from webapp.core.outages import warn_rarely
from webapp.core.storage import scratch_folder
from webapp.jobs import local_broker, workers
from webapp.jobs.kinds import KINDS
from webapp.jobs.models import ACTIVE, Job, Status

# Each try of a broker that hangs costs seconds, and one request may queue many jobs.
REST_SECONDS = 10
_broker_rests_until = 0.0


def draft(kind: str, title: str, parameters: dict[str, Any], user: User | None = None) -> Job:
    """An unsaved job, for `enqueue` or for `runner.run_here`."""
    return Job(kind=kind, title=title[:250], queue=KINDS[kind].queue, parameters=parameters, created_by=user)


def in_progress() -> QuerySet[Job]:
    return Job.objects.filter(status__in=ACTIVE).order_by("id")


def enqueue(job: Job) -> Job:
    job.save()
    transaction.on_commit(send_waiting, robust=True)
    return job


def enqueue_with_files(job: Job, files: Mapping[str, File], also: Callable[[Job], None] | None = None) -> Job:
    """The job finds each file under its name in `job.kept`. `also` runs in the transaction that saves it."""
    # Copied first, as a transaction keeps everyone's labels waiting.
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as passing:
        folder = Path(passing, "files")
        folder.mkdir()
        for name, file in files.items():
            with (folder / name).open("wb") as copy:
                copy.writelines(file.chunks())
        with transaction.atomic():
            folder.rename(enqueue(job).kept)
            if also:
                also(job)
    return job


def run_again(job: Job) -> Job:
    """Queue a job that has ended, as if it were new."""
    job.log.all().delete()
    job.status, job.error, job.stage, job.crashes, job.fraction = Status.QUEUED, "", "", 0, 0
    job.is_sent = job.cancel_requested = False
    job.started_at = job.finished_at = None
    job.queued_at = timezone.now()
    return enqueue(job)


def send_waiting() -> None:
    """Tell the broker of queued jobs. If it is down they wait, and the scheduler tries again."""
    global _broker_rests_until
    if time.monotonic() < _broker_rests_until:
        return
    for job in Job.objects.ready().filter(is_sent=False).order_by("id"):
        try:
            local_broker.prepare()
            app.send_task("run_job", [job.pk], queue=job.queue, retry=False)
        except Exception as error:  # Each broker's driver has its own errors.
            warn_rarely(f"Jobs wait, because the broker cannot be reached: {error}")
            _broker_rests_until = time.monotonic() + REST_SECONDS
            return
        # By now a worker may have taken the job and put it back, which needs a new message.
        Job.objects.filter(pk=job.pk, claims=job.claims).update(is_sent=True)


def doubt_messages() -> None:
    """A job that waits while a worker idles has lost its message, as when Redis restarts."""
    doubted = Job.objects.ready().filter(is_sent=True, queue__in=workers.idle().values("duty"))
    if doubted.exists():
        doubted.update(is_sent=False)


def cancel(job: Job) -> None:
    rows = Job.objects.filter(Q(pk=job.pk) | Q(whole=job))
    with transaction.atomic():
        rows.filter(status=Status.QUEUED).update(status=Status.CANCELLED, finished_at=timezone.now())
        rows.filter(status=Status.RUNNING).update(cancel_requested=True)
    for one in rows:
        one.tidy_if_ended()
    job.refresh_from_db()

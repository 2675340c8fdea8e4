"""One worker's hold on one job. Every write is conditional on still having it."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NoReturn, Self

from django.conf import settings
from django.db import transaction
from django.db.models import F, Min, QuerySet
from django.utils import timezone

from ml.progress import Progress, Step, silent
from webapp.core.outages import DATABASE_ERRORS
from webapp.jobs.models import COMMAND_LINE, Job, Status

SECONDS_BETWEEN_UPDATES = 0.5


class Stopped(Exception):
    """The job was cancelled, or is no longer this worker's."""


@dataclass
class Claim:
    job: Job
    echo: Progress = silent
    last_update: float = 0

    @classmethod
    @transaction.atomic
    def take(cls, job_id: int, worker: str) -> Self | None:
        now = timezone.now()
        taken = (
            Job.objects.ready()
            .filter(pk=job_id)
            .update(
                status=Status.RUNNING,
                worker=worker,
                claims=F("claims") + 1,
                fraction=0,
                stage="Starting",
                started_at=now,
                heartbeat_at=now,
            )
        )
        return cls(Job.objects.get(pk=job_id)) if taken else None

    @property
    def held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, status=Status.RUNNING, claims=self.job.claims)

    @property
    def wanted(self) -> QuerySet[Job]:
        return self.held.filter(cancel_requested=False)

    def progress(self, step: Step) -> None:
        self.echo(step)
        if not step.log and time.monotonic() - self.last_update < SECONDS_BETWEEN_UPDATES:
            return
        self.last_update = time.monotonic()
        # A busy database may cost a line of progress, but never hours of training.
        with suppress(*DATABASE_ERRORS):
            if not self.wanted.update(fraction=step.fraction, stage=step.stage[:250]):
                raise Stopped
            if step.log:
                self.job.log.create(text=step.log, curve=step.curve)

    @contextmanager
    def finishing(self) -> Iterator[dict[str, Any]]:
        """Publish results inside this block: they are stored with the job's success, or not at all."""
        with transaction.atomic():
            # The time that it took includes that of its parts.
            began = self.job.parts.aggregate(first=Min("started_at"))["first"] or self.job.started_at
            if not self.wanted.update(
                status=Status.SUCCEEDED, fraction=1, stage="", started_at=began, finished_at=timezone.now()
            ):
                raise Stopped
            result: dict[str, Any] = {}
            yield result
            Job.objects.filter(pk=self.job.pk).update(result=result)

    def give_way(self) -> None:
        """Go to the back of the queue if others wait. Only for a handler that resumes where it stopped."""
        waiting = Job.objects.ready().filter(queue=self.job.queue)
        if self.job.worker != COMMAND_LINE and waiting.exists():
            self.put_back()
            raise Stopped

    @property
    def can_spread(self) -> bool:
        """One machine is faster without parts, as each starts a process."""
        return bool(settings.BROKER_URL) and self.job.worker != COMMAND_LINE

    def spread(self, parts: Iterable[Job]) -> NoReturn:
        """Queue these drafts, and free this worker. The handler is called again once all have ended."""
        with transaction.atomic():
            if self.wanted.exists():
                for part in parts:
                    part.whole, part.created_by = self.job, self.job.created_by
                    part.save()
                self.put_back(stage="Waiting for its parts")
        raise Stopped

    def put_back(self, stage: str = "", **changes: Any) -> None:
        self.wanted.update(
            status=Status.QUEUED, is_sent=False, stage=stage, queued_at=timezone.now(), **changes
        )
        self.end(Status.CANCELLED)

    def end(self, status: Status, error: str = "") -> None:
        """Does nothing to a job that has ended already, or that someone else holds."""
        # First, as a full disk takes no writes.
        shutil.rmtree(self.job.scratch, ignore_errors=True)
        self.held.update(status=status, error=error, finished_at=timezone.now())
        self.job.tidy_if_ended()

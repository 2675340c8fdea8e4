import shutil
from datetime import timedelta
from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone

from webapp.core.storage import SCRATCH, stored_path


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (Status.QUEUED, Status.RUNNING)
# The worker of a job that a command runs itself.
COMMAND_LINE = "command line"
SILENT_WORKER = timedelta(seconds=40)


class JobQuerySet(models.QuerySet["Job"]):
    def ready(self) -> Self:
        """Queued, and waiting for no part."""
        unfinished = Job.objects.filter(whole=models.OuterRef("pk"), status__in=ACTIVE)
        return self.filter(~models.Exists(unfinished), status=Status.QUEUED)


class Job(models.Model):
    """The row is the truth. A broker message holds only its id, and may be lost or repeated."""

    kind = models.CharField(max_length=30)
    title = models.CharField(max_length=250)
    queue = models.CharField(max_length=10)
    parameters = models.JSONField(default=dict)
    # It waits until all its parts have ended, which any workers may run.
    whole = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    is_sent = models.BooleanField(default=False)
    cancel_requested = models.BooleanField(default=False)
    worker = models.CharField(max_length=250, blank=True)
    # Each claim raises this, which shuts out whoever held the job before.
    claims = models.PositiveIntegerField(default=0)
    crashes = models.PositiveIntegerField(default=0)
    fraction = models.FloatField(default=0)
    stage = models.CharField(max_length=250, blank=True)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    queued_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def scratch(self) -> Path:
        """A folder for the present claim alone, removed when the claim ends."""
        return stored_path(f"{SCRATCH}/{self.pk}-{self.claims}")

    @property
    def kept(self) -> Path:
        """A folder that outlasts a worker's death, removed when the job ends."""
        return stored_path(f"{SCRATCH}/{self.pk}-kept")

    def tidy_if_ended(self) -> None:
        if not Job.objects.filter(pk=self.pk, status__in=ACTIVE).exists():
            shutil.rmtree(self.kept, ignore_errors=True)

    @property
    def seconds_taken(self) -> float | None:
        if self.started_at is None:
            return None
        return ((self.finished_at or timezone.now()) - self.started_at).total_seconds()

    @property
    def seconds_left(self) -> float | None:
        taken = self.seconds_taken
        if self.status != Status.RUNNING or not taken or taken < 5 or not self.fraction:
            return None
        return taken * (1 - self.fraction) / self.fraction


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> Self:
        return self.filter(beat_at__gt=Now() - SILENT_WORKER)


class Worker(models.Model):
    """A Celery worker or the scheduler, which writes its row every few seconds."""

    name = models.CharField(max_length=250, unique=True)
    duty = models.CharField(max_length=10, help_text="Its queue, or scheduler.")
    host = models.CharField(max_length=250)
    device = models.CharField(max_length=250)
    beat_at = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    class Meta:
        ordering = ["duty", "name"]

    def __str__(self) -> str:
        return self.name


class LogEntry(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="log")
    time = models.DateTimeField(auto_now_add=True)
    text = models.TextField()
    curve = models.JSONField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text

from pathlib import Path

from django.db import models
from django.urls import reverse

from ml.tasks import CLASSES
from webapp.core.storage import stored_path
from webapp.monitoring.models.cameras import Camera
from webapp.samples.models import Sample

# Where a model's id is stored, this stands for the starter.
STARTER = 0


class Outcome(models.TextChoices):
    """Why a frame has no class."""

    WAITING = "waiting", "Waiting for analysis"
    DROPPED = "dropped", "Dropped under overload"
    NIGHT = "night", "Night"
    DARK = "dark", "Too dark"
    COLOURLESS = "colourless", "Infrared or grey"
    BLOCKED = "blocked", "View blocked"
    FROZEN = "frozen", "Frozen"
    UNANALYSED = "unanalysed", "Not analysed"


class Keep(models.TextChoices):
    BRIEF = "brief"
    HOURLY = "hourly"
    EVIDENCE = "evidence"
    REMOVED = "removed"


class Frame(models.Model):
    """One observation. The row is kept for good, and its picture as `keep` says."""

    camera = models.ForeignKey(Camera, models.PROTECT, related_name="frames", db_index=False)
    time = models.DateTimeField()
    arrived_at = models.DateTimeField()
    digest = models.CharField(max_length=12)
    outcome = models.CharField(
        max_length=20, default=Outcome.WAITING, help_text="A class, or why it has none."
    )
    confidence = models.FloatField(null=True)
    storm = models.FloatField(null=True, help_text="The probability of a sandstorm.")
    model_id = models.PositiveBigIntegerField(null=True, help_text="0 is the starter.")
    keep = models.CharField(max_length=8, choices=Keep, default=Keep.BRIEF)
    event = models.ForeignKey("Event", models.PROTECT, null=True, related_name="evidence", db_index=False)
    sample = models.ForeignKey(Sample, models.SET_NULL, null=True, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "time", "digest"], name="one_frame")]
        indexes = [
            models.Index(fields=["camera"], name="waiting_frames", condition=models.Q(outcome="waiting")),
            models.Index(fields=["camera", "time"], name="brief_frames", condition=models.Q(keep="brief")),
            models.Index(fields=["camera", "time"], name="kept_frames", condition=~models.Q(keep="removed")),
            models.Index(fields=["event"], name="evidence", condition=models.Q(event__isnull=False)),
            models.Index(fields=["sample"], name="sent_frames", condition=models.Q(sample__isnull=False)),
        ]

    def __str__(self) -> str:
        return f"{self.camera} at {self.time}"

    def get_absolute_url(self) -> str:
        return f"{reverse('camera', args=[self.camera_id])}?at={int(self.time.timestamp())}"

    @property
    def file_name(self) -> str:
        return f"frames/{self.camera_id}/{self.time:%Y-%m-%d/%H%M%S.%f}-{self.digest}"

    @property
    def file_path(self) -> Path:
        return stored_path(self.file_name)

    @property
    def has_picture(self) -> bool:
        return self.keep != Keep.REMOVED

    @property
    def picture_url(self) -> str:
        # Not reversed, which would take most of a camera wall's time. The digest is for browsers' caches.
        return f"/api/v1/frames/{self.pk}/image/?v={self.digest}"

    @property
    def thumbnail_url(self) -> str:
        return f"{self.picture_url}&size=small"

    @property
    def title(self) -> str:
        return outcome_title(self.outcome)


def outcome_title(outcome: str) -> str:
    return CLASSES[outcome].title if outcome in CLASSES else Outcome(outcome).label


class Day(models.Model):
    """Sums over one camera's frames of one UTC day, which spare dashboards from reading them. See days.py."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="days", db_index=False)
    date = models.DateField()
    model_id = models.PositiveBigIntegerField()
    totals = models.BinaryField()
    quarters = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["camera", "date", "model_id"], name="one_day")]

    def __str__(self) -> str:
        return f"{self.camera} on {self.date}"

from datetime import datetime
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.monitoring.models.cameras import Camera
from webapp.monitoring.models.events import Event
from webapp.monitoring.models.frames import Frame


class Channel(models.Model):
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True, validators=[validate_name])
    # Even its host may be a token, so only the scheme is ever shown.
    address = models.CharField(max_length=2000)
    gets_events = models.BooleanField("send storm events", default=True)
    gets_troubles = models.BooleanField(
        "send troubles", default=True, help_text="Dead cameras and workers, overload, a full disk, drift."
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def scheme(self) -> str:
        return self.address.partition(":")[0]


class SilenceQuerySet(models.QuerySet["Silence"]):
    def in_force(self, time: datetime | None = None) -> Self:
        time = time or timezone.now()
        return self.filter(created_at__lte=time, until__gt=time)

    def over(self, camera: Camera | int) -> Self:
        return self.filter(models.Q(camera=camera) | models.Q(camera=None))


class Silence(models.Model):
    """Holds back notices. Events still open, and show on the dashboards."""

    camera = models.ForeignKey(Camera, models.CASCADE, null=True, related_name="+", help_text="Null is all.")
    until = models.DateTimeField(db_index=True)
    reason = models.CharField(max_length=200, blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = SilenceQuerySet.as_manager()

    class Meta:
        ordering = ["until"]

    def __str__(self) -> str:
        return f"Silence on {self.camera or 'all cameras'}"


class Trouble(models.Model):
    """One spell of something that keeps the watch from being relied on."""

    key = models.CharField(max_length=60)
    camera = models.ForeignKey(Camera, models.CASCADE, null=True, related_name="+")
    title = models.CharField(max_length=250)
    detail = models.TextField(blank=True)
    opened_at = models.DateTimeField(default=timezone.now)
    absent_since = models.DateTimeField(null=True, help_text="It ends once it has stayed away for a while.")
    ended_at = models.DateTimeField(null=True)
    is_told = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["key"], condition=models.Q(ended_at=None), name="one_open_trouble"
            )
        ]

    def __str__(self) -> str:
        return self.title


class Notice(models.Model):
    class Tone(models.TextChoices):
        """Apprise's names."""

        ALARM = "failure"
        WARNING = "warning"
        RELIEF = "success"
        NEWS = "info"

    event = models.ForeignKey(Event, models.CASCADE, null=True, related_name="notices")
    trouble = models.ForeignKey(Trouble, models.CASCADE, null=True, related_name="notices")
    frame = models.ForeignKey(Frame, models.SET_NULL, null=True, related_name="+")
    tone = models.CharField(max_length=10, choices=Tone)
    title = models.CharField(max_length=300)
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.title


class Delivery(models.Model):
    notice = models.ForeignKey(Notice, models.CASCADE, related_name="deliveries")
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries")
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(null=True, db_index=True, help_text="Null once it is sent or given up.")
    sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.notice} to {self.channel}"

    @property
    def status(self) -> str:
        if self.sent_at or not self.attempts:
            return "Sent" if self.sent_at else "Waiting" if self.due_at else "Overtaken by a new alarm"
        return f"Failed {self.attempts}×, {'trying again' if self.due_at else 'given up'}"

import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from webapp.monitoring.models.cameras import Camera
from webapp.monitoring.models.frames import Frame


class Event(models.Model):
    """One sandstorm before one camera."""

    class Verdict(models.TextChoices):
        CONFIRMED = "confirmed"
        FALSE = "false", "False alarm"

    class Told(models.TextChoices):
        """The last thing that notices said of it."""

        NOTHING = "nothing"
        OPEN = "open"
        UNSEEN = "unseen"
        SEEN_AGAIN = "seen again"
        WITHDRAWN = "withdrawn"
        ALL = "all"

    uuid = models.UUIDField(default=uuid.uuid4, unique=True)
    camera = models.ForeignKey(Camera, models.PROTECT, related_name="events")
    started_at = models.DateTimeField(help_text="The time of the first frame that counted towards it.")
    shown_until = models.DateTimeField(help_text="The time of the last frame that showed it.")
    seen_until = models.DateTimeField(help_text="The time of the last frame that could be assessed.")
    closed_at = models.DateTimeField(null=True)
    is_cleared = models.BooleanField(default=False, help_text="The camera saw it end.")
    peak = models.FloatField()
    peak_frame = models.ForeignKey(Frame, models.PROTECT, related_name="+")
    model_id = models.PositiveBigIntegerField(help_text="The one that judged the peak. 0 is the starter.")
    attention = models.JSONField(default=dict, help_text="The peak's maps, and the mask that they are for.")
    weather = models.JSONField(default=dict, help_text="The station's reading at the peak.")
    is_acknowledged = models.BooleanField(default=False)
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    told = models.CharField(max_length=10, choices=Told, default=Told.NOTHING, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["camera"], condition=models.Q(closed_at=None), name="one_open_event"
            )
        ]

    def __str__(self) -> str:
        return f"Sandstorm at {self.camera}"

    def get_absolute_url(self) -> str:
        return reverse("event", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return self.closed_at is None

    @property
    def is_false(self) -> bool:
        return self.verdict == self.Verdict.FALSE

    @property
    def is_out_of_sight(self) -> bool:
        return self.is_open and timezone.now() - self.seen_until > self.camera.patience

    @property
    def can_be_ended(self) -> bool:
        """By hand. A camera that can see closes its events itself."""
        return self.is_out_of_sight or (self.is_open and not self.camera.is_active)

    @property
    def seconds(self) -> float:
        return (self.shown_until - self.started_at).total_seconds()


class Entry(models.Model):
    """One line of an event's log."""

    class Kind(models.TextChoices):
        ACKNOWLEDGE = "acknowledge", "Acknowledged"
        COMMENT = "comment", "Commented"
        CONFIRM = "confirm", "Confirmed"
        FALSE = "false", "Marked false"
        END = "end", "Ended unseen"
        CLEAR = "clear", "The camera saw it end"

    event = models.ForeignKey(Event, models.CASCADE, related_name="log")
    kind = models.CharField(max_length=12, choices=Kind)
    text = models.TextField(blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.get_kind_display()

from datetime import datetime, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from ml.monitoring.events import MAX_PERSISTENCE, Rule
from ml.tasks import SANDSTORM
from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.monitoring.sources.addresses import without_secrets
from webapp.samples.models import TASK_CHOICES, Dataset
from webapp.weather.models import Station, sun_elevation

# A low sun turns clear air orange.
LOWEST_SUN = {"sandstorm": 3, "sky": 0}


def between(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Source(models.TextChoices):
    SNAPSHOT = "snapshot", "HTTP snapshot"
    MJPEG = "mjpeg", "MJPEG stream"
    RTSP = "rtsp", "RTSP stream"
    FOLDER = "folder", "Watched folder"
    PUSH = "push", "Pushed to the API"


class Camera(models.Model):
    """What an admin sets. What the camera is doing is in its Watch."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True, validators=[validate_name])
    station = models.ForeignKey(Station, models.PROTECT, related_name="cameras")
    task = models.CharField(max_length=20, choices=TASK_CHOICES, default=SANDSTORM.key)
    source = models.CharField(max_length=10, choices=Source, default=Source.SNAPSHOT)
    # Its path and query often hold a password, so it is as secret as one.
    address = models.CharField(max_length=2000, blank=True)
    username = models.CharField(max_length=200, blank=True)
    password = models.CharField(max_length=200, blank=True)
    checks_certificate = models.BooleanField(
        "check the HTTPS certificate", default=True, help_text="Clear this for one that signs its own."
    )
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)
    interval_s = models.PositiveIntegerField(
        "seconds between frames",
        default=60,
        validators=between(1, 86_400),
        help_text="After three such intervals without a new picture, the camera counts as offline or frozen.",
    )
    is_active = models.BooleanField(
        "in use", default=True, help_text="One that is switched off keeps its history."
    )
    latitude = models.FloatField(
        null=True,
        blank=True,
        validators=between(-90, 90),
        help_text="In degrees north, if not the station's. The position tells night from day.",
    )
    longitude = models.FloatField(
        null=True, blank=True, validators=between(-180, 180), help_text="In degrees east. West is negative."
    )
    mask = models.JSONField(
        default=list, blank=True, help_text="Boxes to hide: left, top, right and bottom, in percent."
    )
    open_at = models.FloatField(
        "open at", default=Rule.open_at, help_text="The probability that counts towards an event."
    )
    close_at = models.FloatField(
        "close below", default=Rule.close_at, help_text="The probability that counts towards its end."
    )
    persistence = models.PositiveSmallIntegerField(
        default=Rule.persistence,
        validators=between(1, MAX_PERSISTENCE),
        help_text="So many frames open an event, and twice as many close it.",
    )
    keep_hours = models.PositiveIntegerField(
        "hours to keep every frame", default=24, validators=between(1, 87_600)
    )
    keep_days = models.PositiveIntegerField(
        "days to keep one frame an hour",
        default=90,
        validators=between(1, 36_500),
        help_text="Evidence of events, frames sent to labelling and the time series are always kept.",
    )
    dataset = models.ForeignKey(
        Dataset,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Where frames go for labelling. Without one, they go to a dataset for the task's cameras.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("camera", args=[self.pk])

    @property
    def watches_for_storms(self) -> bool:
        return self.task == SANDSTORM.key

    @property
    def rule(self) -> Rule:
        return Rule(self.open_at, self.close_at, self.persistence)

    @property
    def patience(self) -> timedelta:
        """How long the newest picture still speaks for the present."""
        return timedelta(seconds=3 * self.interval_s + 15)

    @property
    def max_gap(self) -> timedelta:
        """Frames further apart than this do not belong to one storm."""
        return max(self.patience, timedelta(minutes=30))

    @property
    def shown_address(self) -> str:
        return self.address if self.source == Source.FOLDER else without_secrets(self.address)

    @property
    def position(self) -> tuple[float, float] | None:
        for place in (self, self.station):
            if place.latitude is not None and place.longitude is not None:
                return place.latitude, place.longitude
        return None

    def sun_at(self, time: datetime) -> float | None:
        return sun_elevation(*self.position, time) if self.position else None

    def is_night(self, time: datetime) -> bool:
        sun = self.sun_at(time)
        return sun is not None and sun < LOWEST_SUN[self.task]


class Watch(models.Model):
    """Apart from its Camera, so that saving a form cannot overwrite what the workers know."""

    camera = models.OneToOneField(Camera, models.CASCADE, primary_key=True, related_name="watch")
    fault = models.TextField(blank=True, help_text="Why the last attempt gave no picture.")
    received_until = models.DateTimeField(null=True, help_text="The time of the newest frame.")
    judged_until = models.DateTimeField(null=True, help_text="The time of the newest analysed frame.")
    seen_until = models.DateTimeField(null=True, help_text="The time of the newest assessed frame.")
    frame = models.ForeignKey(
        "Frame", models.SET_NULL, null=True, related_name="+", help_text="The newest that was no repeat."
    )
    dropped_at = models.DateTimeField(null=True)
    tracker = models.JSONField(default=dict, help_text="The state of ml.monitoring.events.Tracker.")

    def __str__(self) -> str:
        return f"Watch on {self.camera}"


class Service(models.Model):
    """The pulse of a process that cameras depend on."""

    CAPTURE, ANALYSIS = "capture", "analysis"

    name = models.CharField(max_length=20, primary_key=True)
    beat_at = models.DateTimeField()
    fault = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name

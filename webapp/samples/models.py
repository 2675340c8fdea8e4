from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from django.db import models
from django.urls import reverse

from ml.tasks import TASKS, ImageClass
from webapp.accounts.models import User
from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.core.storage import stored_path
from webapp.weather.models import Reading, Station
from webapp.weather.variables import in_words

TASK_CHOICES = [(task.key, task.title) for task in TASKS.values()]


class Dataset(models.Model):
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True, validators=[validate_name])
    task = models.CharField(max_length=20, choices=TASK_CHOICES)
    # Rises with every change to images or their weather, so that scoring can tell cheaply when to look.
    revision = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.name])

    @property
    def classes(self) -> tuple[ImageClass, ...]:
        return TASKS[self.task].classes

    @property
    def cover(self) -> "Sample | None":
        return self.samples.order_by("label", "id").first()


class SampleQuerySet(models.QuerySet["Sample"]):
    def visible_to(self, user: User) -> Self:
        """Viewers see only the pictures that stand behind a dashboard."""
        return self if user.can_label else self.filter(predictions__isnull=False).distinct()

    def newest_first(self) -> Self:
        return self.order_by(models.F("captured_at").desc(nulls_last=True), "-id")

    def detailed(self) -> Self:
        # Joining the tiny tables tempts SQLite to scan them first, and then to sort every sample.
        return self.select_related("reading").prefetch_related("dataset", "station")


class Sample(models.Model):
    """One picture in one dataset."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="samples")
    sha256 = models.CharField(max_length=64)
    path = models.TextField(help_text="Where the file lay in the imported folder.")
    station = models.ForeignKey(Station, models.PROTECT, null=True, related_name="samples", db_index=False)
    clock = models.CharField(
        max_length=32, blank=True, help_text="The time as the camera wrote it, in ISO 8601."
    )
    clock_source = models.CharField(
        max_length=10, blank=True, choices=[("name", "File name"), ("exif", "EXIF")]
    )
    captured_at = models.DateTimeField(
        null=True, help_text="Null unless both the time and its zone are known."
    )
    reading = models.ForeignKey(Reading, models.SET_NULL, null=True, related_name="samples")
    # Rises when the weather changes, which makes earlier predictions stale.
    revision = models.PositiveIntegerField(default=0)
    split = models.CharField(max_length=5, blank=True, choices=[("train", "Train"), ("test", "Test")])
    # Derived from the newest Label. Only webapp.labeling.labels writes it.
    label = models.CharField(max_length=30, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SampleQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "sha256"], name="one_sample_per_picture")]
        indexes = [
            models.Index(fields=["dataset", "label"]),
            models.Index(fields=["dataset", "captured_at"]),
            models.Index(fields=["station", "captured_at"]),
        ]

    def __str__(self) -> str:
        return self.path.rpartition("/")[2]

    def get_absolute_url(self) -> str:
        return f"{reverse('label', args=[self.dataset.name])}?start={self.pk}"

    @property
    def file_name(self) -> str:
        return f"images/{self.sha256[:2]}/{self.sha256}"

    @property
    def file_path(self) -> Path:
        return stored_path(self.file_name)

    @property
    def picture_url(self) -> str:
        # Browsers cache by address, and the demo may have had another picture under the same id.
        return f"{reverse('api:sample-image', args=[self.pk])}?v={self.sha256[:16]}"

    @property
    def thumbnail_url(self) -> str:
        return f"{self.picture_url}&size=small"

    @property
    def weather(self) -> dict[str, float | None]:
        return self.reading.values if self.reading else {}

    @property
    def local_time(self) -> datetime | None:
        return self.captured_at and self.captured_at.astimezone(
            self.station.display_zone if self.station else UTC
        )

    @property
    def time_text(self) -> str:
        if self.local_time:
            return f"{self.local_time:%Y-%m-%d %H:%M:%S %Z}"
        return f"{self.clock.replace('T', ' ')}, zone unknown" if self.clock else "Unknown"

    @property
    def caption(self) -> str:
        return self.time_text if self.captured_at else str(self)

    @property
    def facts(self) -> list[tuple[str, str]]:
        """Title and text of what is shown beside the picture."""
        station = [("Station", self.station.name)] if self.station else []
        return [("Time", self.time_text), *station, *(in_words(self.weather) or [("Weather", "No reading")])]

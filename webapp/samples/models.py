from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, Self

from django.conf import settings
from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models.functions import Right
from django.urls import reverse
from django.utils import timezone

from ml.tasks import TASKS, ImageClass
from webapp.accounts.models import User
from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.core.storage import stored_path
from webapp.samples.originals import image_name, reclaim
from webapp.weather.models import Reading, Station
from webapp.weather.variables import in_words

TASK_CHOICES = [(task.key, task.title) for task in TASKS.values()]
FILTERED = ("label", "status", "station", "labeller")
DAYS_TO_UNDO = 30


class Status(models.TextChoices):
    """Only labelled pictures train."""

    OPEN = "open", "Unlabelled"
    LABELLED = "labelled"
    DISPUTED = "disputed"
    LATER = "later"
    UNUSABLE = "unusable"


class Reason(models.TextChoices):
    """Why a picture is unusable."""

    NIGHT = "night"
    RAINDROPS = "raindrops"
    GLARE = "glare"
    OBSTRUCTION = "obstruction"


class Assurance(models.TextChoices):
    IMPORTED = "imported"
    SINGLE = "single", "One person's opinion"
    CHECKED = "checked", "Agreed on, or confirmed"


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def deleted(self) -> Self:
        return self.exclude(deleted_at=None)

    def restorable(self) -> Self:
        return self.filter(deleted_at__gt=timezone.now() - timedelta(days=DAYS_TO_UNDO))


class UndeletedManager(models.Manager["Dataset"]):
    def get_queryset(self) -> models.QuerySet[Dataset]:
        return super().get_queryset().filter(deleted_at=None)


class Dataset(models.Model):
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True, validators=[validate_name])
    task = models.CharField(max_length=20, choices=TASK_CHOICES)
    # Rises with every change to images or their weather, so that scoring can tell cheaply when to look.
    revision = models.PositiveIntegerField(default=0)
    second_opinion_pct = models.PositiveSmallIntegerField(
        "second opinions, in percent",
        default=10,
        validators=[MaxValueValidator(100)],
        help_text="This share of people's labels, earlier ones too, is checked blind by someone else.",
    )
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True)
    former_name = models.CharField(max_length=MAX_NAME_LENGTH, default="", help_text="While it is deleted.")
    is_purged = models.BooleanField(default=False, help_text="All that is left is what models rest on.")

    objects = UndeletedManager()
    with_deleted = DatasetQuerySet.as_manager()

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
    def class_keys(self) -> tuple[str, ...]:
        return TASKS[self.task].class_keys

    @property
    def restorable_until(self) -> datetime | None:
        return self.deleted_at and self.deleted_at + timedelta(days=DAYS_TO_UNDO)

    @property
    def cover(self) -> Sample | None:
        return self.samples.order_by("label", "id").first()


class Tally(models.Model):
    """How many of a dataset's samples have one status and label, so that no page need count them."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="tallies", db_index=False)
    status = models.CharField(max_length=10, choices=Status)
    label = models.CharField(max_length=30, blank=True)
    count = models.IntegerField(default=0)
    # Only rises, so that a watcher can tell cheaply when to look.
    changes = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "status", "label"], name="one_tally")]

    def __str__(self) -> str:
        return f"{self.count} {self.status} {self.label}"


def day_of(station_id: int | None, clock: str, sha256: str) -> str:
    """A name for one camera's frames of one day, which are too alike to part between train and test."""
    return f"{station_id} {clock[:10]}" if clock else sha256


@cache
def _samples_url() -> str:
    """Reversing an address for each of a page's pictures would take a third of its time."""
    return reverse("api:sample-list")


def undeleted(path: str = "dataset") -> models.Q:
    """For rows that lead to a dataset by `path`. It does not join, for the reason given in `detailed`."""
    return ~models.Q(**{f"{path}__in": Dataset.with_deleted.deleted()})


class SampleQuerySet(models.QuerySet["Sample"]):
    def bulk_create(self, objs: Iterable[Any], *args: Any, **kwargs: Any) -> list[Any]:
        created = super().bulk_create(objs, *args, **kwargs)
        reclaim(sample.sha256 for sample in created)
        return created

    def visible_to(self, user: User) -> Self:
        """Viewers see only the pictures that stand behind a dashboard."""
        if user.can_label:
            return self
        shown = models.Q(predictions__is_test=True) | (models.Q(predictions__is_test=False) & undeleted())
        scored = Sample.objects.filter(shown, pk=models.OuterRef("pk"))
        return self.filter(models.Exists(scored))

    def newest_first(self) -> Self:
        return self.order_by(models.F("captured_at").desc(nulls_last=True), "-id")

    def oldest_first(self) -> Self:
        return self.order_by(models.F("captured_at").asc(nulls_first=True), "id")

    def detailed(self) -> Self:
        # Joining the tiny tables tempts SQLite to scan them first, and then to sort every sample.
        return self.select_related("reading").prefetch_related("dataset", "station")


class Sample(models.Model):
    """One picture in one dataset."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="samples")
    sha256 = models.CharField(max_length=64)
    # For drawing second opinions. Pictures are served by the start of their hash, so it must be the end.
    lot = models.GeneratedField(
        expression=Right("sha256", 4), output_field=models.CharField(max_length=4), db_persist=True
    )
    path = models.TextField(help_text="Where the file lay in the imported folder.")
    station = models.ForeignKey(Station, models.PROTECT, null=True, related_name="samples", db_index=False)
    clock = models.CharField(
        max_length=32, blank=True, help_text="The time as the camera wrote it, in ISO 8601."
    )
    clock_source = models.CharField(
        max_length=10,
        blank=True,
        choices=[("name", "File name"), ("exif", "EXIF"), ("pattern", "The user's pattern")],
    )
    captured_at = models.DateTimeField(
        null=True, help_text="Null unless both the time and its zone are known."
    )
    reading = models.ForeignKey(Reading, models.SET_NULL, null=True, related_name="samples")
    own_weather = models.JSONField(null=True, help_text="From a table by name. It outranks the reading.")
    # Rises when the weather changes, which makes earlier predictions stale.
    revision = models.PositiveIntegerField(default=0)
    split = models.CharField(max_length=5, blank=True, choices=[("train", "Train"), ("test", "Test")])
    # Null, or adding it would rewrite the whole table.
    side = models.CharField(max_length=10, null=True, help_text="Where its first run put it.")  # noqa: DJ001
    is_reserved = models.BooleanField(null=True, help_text="Kept for testing. Null until lots are drawn.")
    # These five are derived from the sample's Labels. Only webapp.labeling.labels writes them.
    label = models.CharField(max_length=30, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    assurance = models.CharField(max_length=10, choices=Assurance, blank=True)
    labeller = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SampleQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "sha256"], name="one_sample_per_picture")]
        indexes = [
            models.Index(fields=["dataset", "label"]),
            models.Index(fields=["dataset", "captured_at"]),
            models.Index(fields=["station", "captured_at"]),
            # Each filter of the gallery reads its pictures in order, and stops when the page is full.
            # The other columns let it apply a second filter without reading the rows.
            *(
                models.Index(
                    fields=["dataset", name, "captured_at", "id", *(one for one in FILTERED if one != name)],
                    name=f"gallery_by_{name}",
                )
                for name in FILTERED
            ),
            # The queue draws from these two in the order of hashes, which is random.
            models.Index(
                fields=["dataset", "sha256"],
                name="reserved_and_open",
                condition=models.Q(is_reserved=True, status="open"),
            ),
            models.Index(
                fields=["dataset", "lot", "labeller"],
                name="single_opinions",
                condition=models.Q(assurance="single"),
            ),
        ]

    def __str__(self) -> str:
        return self.path.rpartition("/")[2]

    def get_absolute_url(self) -> str:
        if self.dataset.deleted_at:
            return reverse("data")
        return f"{reverse('label', args=[self.dataset.name])}?start={self.pk}"

    @property
    def verdict(self) -> str:
        """The class, "later", why it is unusable, or nothing."""
        return self.label or self.reason or (Status.LATER if self.status == Status.LATER else "")

    @property
    def file_name(self) -> str:
        return image_name(self.sha256)

    @property
    def file_path(self) -> Path:
        return stored_path(self.file_name)

    @property
    def picture_url(self) -> str:
        # Browsers cache by address, and the demo may have had another picture under the same id.
        return f"{_samples_url()}{self.pk}/image/?v={self.sha256[:16]}"

    @property
    def thumbnail_url(self) -> str:
        return f"{self.picture_url}&size=small"

    @property
    def weather(self) -> dict[str, float | None]:
        return self.own_weather or (self.reading.values if self.reading else {})

    def local_time(self, reader: User | None = None) -> datetime | None:
        zone = self.station.display_zone if self.station else UTC
        return self.captured_at and self.captured_at.astimezone(reader.zone_at(zone) if reader else zone)

    def time_text(self, reader: User | None = None) -> str:
        if time := self.local_time(reader):
            return f"{time:%Y-%m-%d %H:%M:%S %Z}"
        return f"{self.clock.replace('T', ' ')}, zone unknown" if self.clock else "Unknown"

    @property
    def caption(self) -> str:
        return self.caption_for(None)

    def caption_for(self, reader: User | None) -> str:
        return self.time_text(reader) if self.captured_at else str(self)

    @property
    def facts(self) -> list[tuple[str, str]]:
        return self.facts_for(None)

    def facts_for(self, reader: User | None) -> list[tuple[str, str]]:
        """Title and text of what is shown beside the picture, with the reader's clock and unit of wind."""
        facts = [("Time", self.time_text(reader))]
        if self.station:
            facts.append(("Station", self.station.name))
            if self.captured_at and (sun := self.station.sun_elevation(self.captured_at)) is not None:
                facts.append(("Sun", f"{abs(sun):.0f}° {'above' if sun >= 0 else 'below'} the horizon"))
        return facts + (
            in_words(self.weather, reader.wind_unit if reader else "m/s") or [("Weather", "No reading")]
        )


class Thumbprint(models.Model):
    """Apart from its Sample, whose rows should stay small."""

    sample = models.OneToOneField(Sample, models.CASCADE, primary_key=True, related_name="+")
    content = models.BinaryField(help_text="What ml.training.copies.thumbprint makes of the picture.")

    def __str__(self) -> str:
        return f"Thumbprint of {self.sample}"

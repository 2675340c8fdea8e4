from datetime import UTC, datetime, timedelta, tzinfo
from typing import Self

from astral import Observer, sun
from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Cast
from django.urls import reverse

from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.weather.variables import VARIABLES
from webapp.weather.zones import validate_zone, zone_named

DEFAULT_TOLERANCE_MINUTES = 30


def sun_elevation(latitude: float, longitude: float, time: datetime) -> float:
    """Degrees above the horizon, as seen through the air."""
    return sun.elevation(Observer(latitude, longitude), time.astimezone(UTC))


class StationQuerySet(models.QuerySet["Station"]):
    def changing(self) -> Self:
        """Those with a change that has yet to end, so that their pictures may lack weather."""
        unsettled = LogImport.objects.exclude(next_step="").values("station")
        return self.filter(models.Q(change__isnull=False) | models.Q(pk__in=unsettled))


class Station(models.Model):
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True, validators=[validate_name])
    timezone = models.CharField(
        "time zone",
        max_length=64,
        blank=True,
        validators=[validate_zone],
        help_text="Times are shown in this zone. Files that state no zone are read in it.",
    )
    tolerance_minutes = models.PositiveIntegerField(
        "tolerance in minutes",
        default=DEFAULT_TOLERANCE_MINUTES,
        validators=[MaxValueValidator(1440)],
        help_text="An image gets the nearest reading that is at most this far from it.",
    )
    latitude = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(-90), MaxValueValidator(90)],
        help_text="In degrees north. With the longitude, it gives the sun's elevation beside each picture.",
    )
    longitude = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(-180), MaxValueValidator(180)],
        help_text="In degrees east. West is negative.",
    )

    objects = StationQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("station", args=[self.pk])

    @property
    def display_zone(self) -> tzinfo:
        return zone_named(self.timezone) or UTC

    @property
    def tolerance(self) -> timedelta:
        return timedelta(minutes=self.tolerance_minutes)

    def sun_elevation(self, time: datetime) -> float | None:
        if self.latitude is None or self.longitude is None:
            return None
        return sun_elevation(self.latitude, self.longitude, time)


class StationChange(models.Model):
    """The station is saved, and its pictures have yet to follow. See samples/station_changes.py."""

    station = models.OneToOneField(Station, models.CASCADE, primary_key=True, related_name="change")
    wrong_zone = models.CharField(max_length=64, blank=True, help_text="What was read in it is read again.")

    def __str__(self) -> str:
        return f"A change to {self.station}"


def whole(variable: str) -> Cast:
    """A whole number next to its value: which of the two depends on the database."""
    return Cast(variable, models.IntegerField())


class Reading(models.Model):
    """Null means not measured, which is never the same as zero."""

    station = models.ForeignKey(Station, models.CASCADE, related_name="readings", db_index=False)
    time_utc = models.DateTimeField()
    temperature_c = models.FloatField(null=True)
    humidity_pct = models.FloatField(null=True)
    station_pressure_hpa = models.FloatField(null=True)
    sea_level_pressure_hpa = models.FloatField(null=True)
    altimeter_hpa = models.FloatField(null=True)
    wind_speed_ms = models.FloatField(null=True)
    wind_direction_deg = models.FloatField(null=True)
    wind_gust_ms = models.FloatField(null=True)
    visibility_m = models.FloatField(null=True)
    dust_observed = models.TextField(null=True, help_text="METAR's codes. Empty if none was seen.")  # noqa: DJ001

    class Meta:
        constraints = [models.UniqueConstraint(fields=["station", "time_utc"], name="one_reading_per_time")]
        # For finding the newest readings of rare weather. By exact values, an import would touch every page.
        indexes = [
            models.Index(
                whole(name),
                "time_utc",
                name,
                name=f"by_{name}",
                condition=models.Q(**{f"{name}__isnull": False}),
            )
            for name in VARIABLES
        ]

    def __str__(self) -> str:
        return f"{self.station} at {self.time_utc}"

    @property
    def values(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in VARIABLES}


class LogImport(models.Model):
    """One station's part of an imported log. See journal.py."""

    class Step(models.TextChoices):
        UNDO = "undo"
        # A corrected zone takes an import through these three.
        TAKE_OFF = "take_off"
        RECORD = "record"
        WRITE = "write"

    station = models.ForeignKey(Station, models.CASCADE, related_name="imports")
    batch = models.UUIDField(db_index=True, help_text="Shared by the stations of one file.")
    name = models.CharField(max_length=250)
    digest = models.CharField(max_length=64, help_text="Of the readings that it gave.")
    assumed_zone = models.CharField(max_length=64, blank=True, help_text="Set if the file stated none.")
    readings = models.PositiveIntegerField()
    first_time = models.DateTimeField()
    last_time = models.DateTimeField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)
    next_step = models.CharField(max_length=10, choices=Step, default="", help_text="Empty when at rest.")
    edition = models.PositiveIntegerField(default=0, help_text="Of its journal, whose files are named by it.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class SavedMapping(models.Model):
    """For a station's files that have the same headings. A station may have several kinds of file."""

    station = models.ForeignKey(Station, models.CASCADE, related_name="mappings", db_index=False)
    signature = models.CharField(max_length=64)
    mapping = models.JSONField()
    batch = models.UUIDField(null=True, help_text="Of the import that saved it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["station", "signature"], name="one_mapping")]

    def __str__(self) -> str:
        return f"A mapping for {self.station}"

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from astral import Observer, sun
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.weather.variables import VARIABLES
from webapp.weather.zones import validate_zone

DEFAULT_TOLERANCE_MINUTES = 30


def sun_elevation(latitude: float, longitude: float, time: datetime) -> float:
    """Degrees above the horizon, as seen through the air."""
    return sun.elevation(Observer(latitude, longitude), time.astimezone(UTC))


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

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("station", args=[self.pk])

    @property
    def display_zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone or "UTC")

    @property
    def tolerance(self) -> timedelta:
        return timedelta(minutes=self.tolerance_minutes)

    def sun_elevation(self, time: datetime) -> float | None:
        if self.latitude is None or self.longitude is None:
            return None
        return sun_elevation(self.latitude, self.longitude, time)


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

    class Meta:
        constraints = [models.UniqueConstraint(fields=["station", "time_utc"], name="one_reading_per_time")]
        # For finding the newest readings of rare weather.
        indexes = [
            models.Index(
                fields=[name, "time_utc"], name=f"by_{name}", condition=models.Q(**{f"{name}__isnull": False})
            )
            for name in VARIABLES
        ]

    def __str__(self) -> str:
        return f"{self.station} at {self.time_utc}"

    @property
    def values(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in VARIABLES}

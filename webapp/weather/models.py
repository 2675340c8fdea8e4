from datetime import timedelta
from zoneinfo import ZoneInfo

from django.core.validators import MaxValueValidator
from django.db import models
from django.urls import reverse

from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.weather.variables import VARIABLES
from webapp.weather.zones import validate_zone

DEFAULT_TOLERANCE_MINUTES = 30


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

    def __str__(self) -> str:
        return f"{self.station} at {self.time_utc}"

    @property
    def values(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in VARIABLES}

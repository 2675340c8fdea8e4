from datetime import UTC, datetime
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.db.models.functions import Extract
from django_filters import rest_framework as filters

from webapp.monitoring.models import Camera, Frame
from webapp.samples.models import TASK_CHOICES
from webapp.weather.zones import validate_zone, zone_named

IN_RANGE = [
    MinValueValidator(datetime(1900, 1, 1, tzinfo=UTC)),
    MaxValueValidator(datetime(2300, 1, 1, tzinfo=UTC)),
]


class FrameFilter(filters.FilterSet):
    camera = filters.NumberFilter(method="by_camera", help_text="Its id.")
    station = filters.NumberFilter(method="by_camera", help_text="Its id.")
    task = filters.ChoiceFilter(method="by_camera", choices=TASK_CHOICES)
    outcome = filters.CharFilter()
    since = filters.IsoDateTimeFilter("time", "gte", validators=IN_RANGE)
    until = filters.IsoDateTimeFilter("time", "lt", validators=IN_RANGE)
    hour = filters.NumberFilter(method="by_clock", help_text="Of the day, in `zone`.")
    month = filters.NumberFilter(method="by_clock")
    zone = filters.CharFilter(method="by_nothing", validators=[validate_zone], help_text="Default: UTC.")
    is_labelled = filters.BooleanFilter(method="by_label")

    def by_camera(self, frames: QuerySet[Frame], name: str, value: Any) -> QuerySet[Frame]:
        # Listed first, so that the database goes by the index of each camera's times.
        cameras = Camera.objects.filter(**{"pk" if name == "camera" else name: value})
        return frames.filter(camera__in=list(cameras.values_list("pk", flat=True)))

    def by_clock(self, frames: QuerySet[Frame], name: str, value: Any) -> QuerySet[Frame]:
        zone = zone_named(self.form.cleaned_data.get("zone") or "UTC")
        return frames.alias(**{name: Extract("time", name, zone)}).filter(**{name: value})

    def by_label(self, frames: QuerySet[Frame], name: str, value: bool) -> QuerySet[Frame]:
        return frames.filter(sample__label__gt="") if value else frames.exclude(sample__label__gt="")

    def by_nothing(self, frames: QuerySet[Frame], name: str, value: str) -> QuerySet[Frame]:
        return frames

"""The one set of filters behind the gallery, the API's list of samples, and exports."""

import math
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.db.models import Exists, F, OuterRef, QuerySet, Value
from django.db.models.lookups import GreaterThanOrEqual, LessThanOrEqual
from django_filters import rest_framework as filters
from django_filters.fields import IsoDateTimeField

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.samples.models import Dataset, Reason, Sample, SampleQuerySet, Status
from webapp.weather.models import Reading, Station, whole
from webapp.weather.variables import VARIABLES

Samples = QuerySet[Sample]


class IdFilter(filters.NumberFilter):
    field_class = forms.IntegerField

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options, min_value=-(2**63), max_value=2**63 - 1)


class TimeField(IsoDateTimeField):
    def clean(self, value: Any) -> datetime | None:
        time = super().clean(value)
        if time and not 1 < time.year < 9999:
            raise forms.ValidationError("That year is out of range.")
        return time


class EndField(TimeField):
    def clean(self, value: Any) -> datetime | None:
        """A bare date means the end of that day."""
        time = super().clean(value)
        return time + timedelta(days=1, microseconds=-1) if time and len(value.strip()) <= 10 else time


class SinceFilter(filters.IsoDateTimeFilter):
    field_class = TimeField


class UntilFilter(filters.IsoDateTimeFilter):
    field_class = EndField


class NameFilter(filters.CharFilter):
    """Without a join, an index gives the samples in order."""

    def __init__(self, table: type[Dataset | Station | User], column: str = "name") -> None:
        super().__init__()
        self.table, self.column = table, column

    def filter(self, samples: Samples, value: str) -> Samples:
        if not value:
            return samples
        named = self.table._default_manager.filter(**{self.column: value}).order_by().values("pk")[:1]
        return samples.filter(**{self.field_name: named})


class WeatherFilter(filters.RangeFilter):
    def filter(self, samples: Samples, value: slice | None) -> Samples:
        """The ranges are applied together, by SampleFilter."""
        return samples


class SampleFilter(filters.FilterSet):
    dataset = NameFilter(Dataset)
    station = NameFilter(Station)
    labeller = NameFilter(User, "username")
    label = filters.CharFilter()
    status = filters.ChoiceFilter(choices=Status.choices)
    reason = filters.ChoiceFilter(choices=Reason.choices, method="filter_reason")
    unlabelled = filters.BooleanFilter(method="filter_unlabelled")
    since = SinceFilter("captured_at", "gte")
    until = UntilFilter("captured_at", "lte")
    temperature_c = WeatherFilter("reading__temperature_c")
    humidity_pct = WeatherFilter("reading__humidity_pct")
    station_pressure_hpa = WeatherFilter("reading__station_pressure_hpa")
    sea_level_pressure_hpa = WeatherFilter("reading__sea_level_pressure_hpa")
    altimeter_hpa = WeatherFilter("reading__altimeter_hpa")
    wind_speed_ms = WeatherFilter("reading__wind_speed_ms")
    disagrees_with = IdFilter(
        method="filter_disagreement", label="The id of a model that predicts another class"
    )
    after = IdFilter("id", "gt", label="Only ids above this")

    def matching(self) -> SampleQuerySet:
        """Like `qs`, which would pass over a filter that makes no sense."""
        if not self.is_valid():
            raise InputError(" ".join(f"{name}: {' '.join(errors)}" for name, errors in self.errors.items()))
        return self.qs

    def filter_queryset(self, queryset: Samples) -> Samples:
        samples, readings = super().filter_queryset(queryset), self.readings()
        self.without_weather = samples
        return (
            samples if readings is None else samples.filter(Exists(readings.filter(pk=OuterRef("reading"))))
        )

    def readings(self) -> QuerySet[Reading] | None:
        """Those of the weather that is asked for, if any is."""
        bounds = [
            condition
            for name in VARIABLES
            if (asked := self.form.cleaned_data.get(name))
            for side, bound, widen in (
                (GreaterThanOrEqual, asked.start, math.floor),
                (LessThanOrEqual, asked.stop, math.ceil),
            )
            if bound is not None
            # The second says nothing new, but is what the index is ordered by.
            for condition in (
                side(F(name), float(bound)),
                side(whole(name), Value(widen(max(-1e9, min(bound, 1e9))))),
            )
        ]
        return Reading.objects.filter(*bounds) if bounds else None

    def filter_unlabelled(self, samples: Samples, name: str, value: bool) -> Samples:
        return samples.filter(label="") if value else samples.exclude(label="")

    def filter_reason(self, samples: Samples, name: str, value: str) -> Samples:
        return samples.filter(status=Status.UNUSABLE, reason=value)

    def filter_disagreement(self, samples: Samples, name: str, value: int) -> Samples:
        # Reached through the relation, since predictions belong to a later app.
        predictions = Sample.predictions.field.model._default_manager.filter(
            sample=OuterRef("pk"), version=value
        )
        return samples.filter(Exists(predictions.exclude(label=OuterRef("label"))), status=Status.LABELLED)

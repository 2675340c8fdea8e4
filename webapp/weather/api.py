import math
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django_filters import rest_framework as filters
from rest_framework import serializers, viewsets
from rest_framework.request import Request

from webapp.accounts.models import Role
from webapp.core.api import InstantField
from webapp.weather.models import Reading
from webapp.weather.variables import MEASURES, STORED

MAX_PUSHED = 2000
UNSET_YEARS, MAX_CLOCK_LEAD = range(1971), timedelta(minutes=30)


class ReadingSerializer(serializers.ModelSerializer):
    station = serializers.CharField(source="station.name")
    dust_observed = serializers.SerializerMethodField(help_text="METAR's codes. Null if nobody reported.")

    class Meta:
        model = Reading
        fields = ["station", "time_utc", *STORED]

    def get_dust_observed(self, reading: Reading) -> list[str] | None:
        return None if reading.dust_observed is None else reading.dust_observed.split()


class PushedReadingSerializer(serializers.Serializer):
    time_utc = InstantField(default=timezone.now, help_text="With any offset. Default: now.")

    def get_fields(self) -> dict[str, serializers.Field]:
        measured = {
            name: serializers.FloatField(
                min_value=one.plausible[0], max_value=one.plausible[1], required=False, allow_null=True
            )
            for name, one in MEASURES.items()
        }
        return super().get_fields() | measured

    def to_internal_value(self, data: Any) -> Any:
        row = super().to_internal_value(data)
        # A misspelt name would otherwise lose its values without a word.
        if unknown := set(data) - set(self.fields):
            raise serializers.ValidationError(dict.fromkeys(unknown, f"Use only: {', '.join(self.fields)}."))
        if row["time_utc"].year in UNSET_YEARS or row["time_utc"] > timezone.now() + MAX_CLOCK_LEAD:
            raise serializers.ValidationError(
                {"time_utc": "It cannot be right. Check the clock and its zone."}
            )
        values = [row[name] for name in MEASURES if row.get(name) is not None]
        if not values or not all(map(math.isfinite, values)):
            raise serializers.ValidationError({"values": "Give at least one, and only finite numbers."})
        return row


def pushed_readings(request: Request) -> list[dict[str, Any]]:
    """One reading, or a list of them."""
    rows = request.data if isinstance(request.data, list) else [request.data]
    serializer = PushedReadingSerializer(data=rows, many=True, allow_empty=False, max_length=MAX_PUSHED)  # type: ignore[call-arg]
    serializer.is_valid(raise_exception=True)
    if len(rows) > 1 and not all("time_utc" in row for row in rows):
        raise serializers.ValidationError({"time_utc": "In a list, each reading needs its time."})
    return list(serializer.validated_data)


class ReadingFilter(filters.FilterSet):
    station = filters.CharFilter("station__name")
    since = filters.IsoDateTimeFilter("time_utc", "gte")
    until = filters.IsoDateTimeFilter("time_utc", "lte")


class ReadingViewSet(viewsets.ReadOnlyModelViewSet):
    """Weather readings. Null means not measured."""

    read_role = Role.METEOROLOGIST
    queryset = Reading.objects.select_related("station").order_by("station_id", "time_utc")
    serializer_class = ReadingSerializer
    filterset_class = ReadingFilter

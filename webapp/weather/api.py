from django_filters import rest_framework as filters
from rest_framework import serializers, viewsets

from webapp.accounts.models import Role
from webapp.weather.models import Reading
from webapp.weather.variables import VARIABLES


class ReadingSerializer(serializers.ModelSerializer):
    station = serializers.CharField(source="station.name")

    class Meta:
        model = Reading
        fields = ["station", "time_utc", *VARIABLES]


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

from typing import Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import jpeg_response
from webapp.samples import datasets, deletion, pictures, station_data
from webapp.samples.filters import SampleFilter
from webapp.samples.models import Dataset, Sample, undeleted
from webapp.samples.surroundings import surroundings
from webapp.weather.api import PushedReadingSerializer, ReadingSerializer, pushed_readings
from webapp.weather.models import Station


class StationSerializer(serializers.ModelSerializer):
    moves_times = serializers.BooleanField(
        default=False,
        write_only=True,
        help_text="The former zone was wrong: read the pictures and logs that were read in it again.",
    )

    class Meta:
        model = Station
        fields = ["id", "name", "timezone", "tolerance_minutes", "latitude", "longitude", "moves_times"]

    def create(self, validated_data: dict[str, Any]) -> Station:
        del validated_data["moves_times"]
        return super().create(validated_data)

    def update(self, instance: Station, validated_data: dict[str, Any]) -> Station:
        moves_times = validated_data.pop("moves_times", False)
        for name, value in validated_data.items():
            setattr(instance, name, value)
        station_data.save_station(instance, moves_times)
        return instance


class StationViewSet(viewsets.ModelViewSet):
    """Stations. Changing one matches its images to readings again."""

    read_role = write_role = Role.METEOROLOGIST
    queryset = Station.objects.all()
    serializer_class = StationSerializer
    filterset_fields = ["name"]
    http_method_names = ["get", "post", "patch", "head", "options"]

    @extend_schema(request=PushedReadingSerializer(many=True), responses=OpenApiTypes.OBJECT)
    @action(detail=True, methods=["post"])
    def readings(self, request: Request, pk: str) -> Response:
        """Store one reading, or a list of them. Gives how many were `added` and `changed`."""
        return Response(station_data.push_readings(self.get_object(), pushed_readings(request)))


class DatasetSerializer(serializers.ModelSerializer):
    images = serializers.IntegerField(read_only=True)
    labelled = serializers.IntegerField(read_only=True)

    class Meta:
        model = Dataset
        fields = ["id", "name", "task", "images", "labelled", "second_opinion_pct", "created_at"]
        read_only_fields = ["name", "task"]


class DeletedDatasetSerializer(DatasetSerializer):
    name = serializers.CharField(source="former_name")
    restorable_until = serializers.DateTimeField()

    class Meta:
        model = Dataset
        fields = ["id", "name", "task", "images", "labelled", "deleted_at", "restorable_until"]


class DatasetViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Datasets. Importing images creates one. Deleting one can be undone for 30 days."""

    read_role = Role.METEOROLOGIST
    write_role = Role.ADMIN
    queryset = datasets.with_counts()
    http_method_names = ["get", "post", "patch", "delete", "head", "options"]
    serializer_class = DatasetSerializer
    filterset_fields = ["name", "task"]

    def perform_destroy(self, instance: Dataset) -> None:
        deletion.delete(instance)

    @extend_schema(responses=DeletedDatasetSerializer(many=True))
    @action(detail=False, filter_backends=[])
    def deleted(self, request: Request) -> Response:
        """The deleted datasets that can still be restored."""
        page = self.paginate_queryset(datasets.with_counts(deleted=True))
        return self.get_paginated_response(DeletedDatasetSerializer(page, many=True).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        """Undo the deletion. If its name has been taken since, it gets another, which the answer gives."""
        deletion.restore(dataset := get_object_or_404(Dataset.with_deleted.all(), pk=pk))
        return Response(DatasetSerializer(datasets.with_counts().get(pk=dataset.pk)).data)


class SampleSerializer(serializers.ModelSerializer):
    dataset = serializers.CharField(source="dataset.name")
    station = serializers.CharField(source="station.name", allow_null=True)
    reading = ReadingSerializer(allow_null=True)
    image = serializers.CharField(source="picture_url")
    facts = serializers.ListField(child=serializers.ListField(child=serializers.CharField()))

    class Meta:
        model = Sample
        fields = [
            *("id", "dataset", "path", "sha256", "station", "captured_at", "clock", "clock_source"),
            *("reading", "own_weather", "split", "label", "status", "reason", "image", "facts"),
        ]


class SampleViewSet(viewsets.ReadOnlyModelViewSet):
    """Pictures, with their time, weather and present label."""

    read_role = Role.METEOROLOGIST
    queryset = Sample.objects.none()
    serializer_class = SampleSerializer
    filterset_class = SampleFilter

    def get_queryset(self) -> QuerySet[Sample]:
        samples = Sample.objects.visible_to(user_of(self.request))
        # A model's pages show its pictures, even once their dataset is deleted.
        if self.action != "image":
            samples = samples.filter(undeleted())
        if self.action in ("image", "surroundings"):
            return samples
        return samples.detailed().prefetch_related("reading__station").order_by("id")

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset if self.detail else super().filter_queryset(queryset)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def surroundings(self, request: Request, pk: str) -> Response:
        """The camera's frames just `before` and `after` this one, and the weather's `trends` up to it."""
        return Response(surroundings(self.get_object()))

    @extend_schema(
        parameters=[OpenApiParameter("size", enum=list(pictures.LONGEST_SIDES), default="large")],
        responses={(200, "image/jpeg"): bytes},
    )
    @action(detail=True, read_role=Role.VIEWER)
    def image(self, request: Request, pk: str) -> FileResponse:
        """The picture as an upright JPEG. Viewers get only pictures that a model has scored."""
        sample, size = self.get_object(), request.query_params.get("size", "large")
        return jpeg_response(default_storage.open(pictures.preview_name(sample, size)))

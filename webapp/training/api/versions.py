from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import IdField, validated
from webapp.jobs import queue
from webapp.jobs.api import JobSerializer
from webapp.samples.models import Dataset
from webapp.training import archives
from webapp.training.api.runs import accepted
from webapp.training.comparing import compare
from webapp.training.models import ModelVersion
from webapp.training.runs import draft_speed_up
from webapp.training.trying import NoAnswer, try_pictures


class ModelVersionSerializer(serializers.ModelSerializer):
    dataset = serializers.CharField(source="dataset.name", allow_null=True)
    metrics = serializers.DictField(source="card.metrics")
    cannot_predict = serializers.ListField(child=serializers.CharField())
    few_examples = serializers.DictField(child=serializers.IntegerField())

    class Meta:
        model = ModelVersion
        fields = [
            *("id", "dataset", "task", "metrics", "cannot_predict", "few_examples"),
            *("card", "is_uploaded", "job", "created_at"),
        ]


class ModelUploadSerializer(serializers.Serializer):
    file = serializers.FileField()
    dataset = serializers.SlugRelatedField(
        "name", queryset=Dataset.objects.all(), required=False, help_text="To score the model on."
    )


class ComparisonSerializer(serializers.Serializer):
    other = IdField()


class PicturesSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    temperature_c = serializers.FloatField(required=False)
    humidity_pct = serializers.FloatField(required=False)
    station_pressure_hpa = serializers.FloatField(required=False)
    sea_level_pressure_hpa = serializers.FloatField(required=False)
    altimeter_hpa = serializers.FloatField(required=False)
    wind_speed_ms = serializers.FloatField(required=False)


class ModelVersionViewSet(viewsets.ReadOnlyModelViewSet):
    """Trained models, with their scores and confusion matrices."""

    read_role = Role.VIEWER
    write_role = Role.ADMIN
    queryset = ModelVersion.objects.select_related("snapshot__dataset")
    serializer_class = ModelVersionSerializer

    @extend_schema(request={"multipart/form-data": ModelUploadSerializer}, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Upload a model's archive. When its job has succeeded, `result.model` is its id."""
        return accepted(
            archives.launch_upload(**validated(ModelUploadSerializer, request), user=user_of(request))
        )

    @extend_schema(request=PicturesSerializer, responses=dict)
    @action(detail=True, methods=["post"], write_role=Role.METEOROLOGIST, parser_classes=[MultiPartParser])
    def predict(self, request: Request, pk: str) -> Response:
        """Classify up to 100 pictures, all under the given weather. Gives `results` and `rejected`."""
        version, weather = self.get_object(), validated(PicturesSerializer, request)
        try:
            return Response(try_pictures(version, weather.pop("files"), weather, user_of(request)))
        except NoAnswer as error:
            return Response({"detail": str(error)}, status.HTTP_503_SERVICE_UNAVAILABLE)

    @extend_schema(parameters=[ComparisonSerializer], responses=dict)
    @action(detail=True)
    def compare(self, request: Request, pk: str) -> Response:
        """This model as `second` and the `other` as `first`, on the test images that they share."""
        other = get_object_or_404(ModelVersion, pk=validated(ComparisonSerializer, request)["other"])
        return Response(compare(other, self.get_object()))

    @extend_schema(responses={(200, "text/markdown"): str})
    @action(detail=True)
    def card(self, request: Request, pk: str) -> HttpResponse:
        """The model card, for people to read."""
        version = self.get_object()
        headers = {"Content-Disposition": f'attachment; filename="{_file_name(version, "md")}"'}
        return HttpResponse(archives.card_text(version), "text/markdown; charset=utf-8", headers=headers)

    @extend_schema(responses={(200, "application/zip"): bytes})
    @action(detail=True, read_role=Role.ADMIN)
    def archive(self, request: Request, pk: str) -> FileResponse:
        """The weights with their card, to upload to another installation."""
        version = self.get_object()
        return FileResponse(archives.pack(version), as_attachment=True, filename=_file_name(version, "zip"))

    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    @action(detail=True, read_role=Role.ADMIN)
    def onnx(self, request: Request, pk: str) -> FileResponse:
        """The whole model in float32. Its card describes the inputs and outputs."""
        version = self.get_object()
        file = archives.onnx_file(version).open("rb")
        return FileResponse(file, as_attachment=True, filename=_file_name(version, "onnx"))

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def time(self, request: Request, pk: str) -> Response:
        """Make the model's forms again, and choose the fastest on this machine."""
        return accepted(queue.enqueue(draft_speed_up(self.get_object(), user_of(request))))


def _file_name(version: ModelVersion, suffix: str) -> str:
    return f"{version.task}-{version.card['network']}-{version.pk}.{suffix}"

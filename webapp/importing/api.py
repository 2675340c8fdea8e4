from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from ml.errors import InputError
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import validated
from webapp.importing.files import Incoming
from webapp.importing.images import Destination, import_images
from webapp.importing.labels import import_labels
from webapp.importing.weather import import_weather
from webapp.samples import datasets
from webapp.samples.models import TASK_CHOICES


class ImageImportSerializer(serializers.Serializer):
    dataset = serializers.CharField()
    task = serializers.ChoiceField(TASK_CHOICES)
    station = serializers.CharField(default="", allow_blank=True)
    timezone = serializers.CharField(default="", allow_blank=True)
    folder = serializers.CharField(default="", allow_blank=True, help_text="The name of the imported folder.")
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), help_text="Up to 100.")
    paths = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Each file's path in the folder, in the same order.",
    )


class ImageReportSerializer(serializers.Serializer):
    imported = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    labelled = serializers.IntegerField()
    rejected = serializers.ListField(child=serializers.DictField(), help_text="Each has a path and a reason.")
    notes = serializers.DictField(
        child=serializers.IntegerField(), help_text="How many files each applies to."
    )


class WeatherImportSerializer(serializers.Serializer):
    file = serializers.FileField()
    station = serializers.CharField()
    timezone = serializers.CharField(default="", allow_blank=True)
    dry_run = serializers.BooleanField(default=False)


class WeatherReportSerializer(serializers.Serializer):
    read = serializers.IntegerField()
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    images_with_weather = serializers.IntegerField()
    rejected = serializers.ListField(child=serializers.DictField(), help_text="Each has a line and a reason.")
    notes = serializers.ListField(child=serializers.CharField())


class LabelImportSerializer(serializers.Serializer):
    file = serializers.FileField()
    dataset = serializers.CharField()
    replace = serializers.BooleanField(
        default=False, help_text="Replace labels that differ, instead of sending them to review."
    )


class LabelReportSerializer(serializers.Serializer):
    column = serializers.CharField(help_text="The one that the labels were read from.")
    labelled = serializers.IntegerField()
    set_aside = serializers.IntegerField()
    disputed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    without_label = serializers.IntegerField()
    rejected = serializers.ListField(
        child=serializers.DictField(), help_text="Each has a place, a picture and a reason."
    )
    batch = serializers.UUIDField(allow_null=True, help_text="For undoing the import at label-batches/.")


class ImportViewSet(viewsets.ViewSet):
    read_role = write_role = Role.METEOROLOGIST
    parser_classes = [MultiPartParser]

    @extend_schema(request=ImageImportSerializer, responses=ImageReportSerializer)
    @action(detail=False, methods=["post"])
    def images(self, request: Request) -> Response:
        """Import pictures. Bad files are listed, and the rest go in. Sending a file twice is harmless."""
        given = validated(ImageImportSerializer, request)
        files = given.pop("files")
        paths = given.pop("paths", None) or [file.name for file in files]
        if len(paths) != len(files):
            raise InputError(f"There are {len(files)} files but {len(paths)} paths.")
        incoming = [Incoming(path.replace("\\", "/"), file) for path, file in zip(paths, files, strict=True)]
        report = import_images(incoming, Destination(**given, user=user_of(request)))
        return Response(ImageReportSerializer(report).data)

    @extend_schema(request=WeatherImportSerializer, responses=WeatherReportSerializer)
    @action(detail=False, methods=["post"])
    def weather(self, request: Request) -> Response:
        """Import a station log in CSV, and match the station's images to it."""
        given = validated(WeatherImportSerializer, request)
        return Response(WeatherReportSerializer(import_weather(**given, file_name=given["file"].name)).data)

    @extend_schema(request=LabelImportSerializer, responses=LabelReportSerializer)
    @action(detail=False, methods=["post"])
    def labels(self, request: Request) -> Response:
        """Import labels for a dataset's pictures, from CSV or an export of Label Studio."""
        given = validated(LabelImportSerializer, request)
        file, dataset = given["file"], datasets.named(given["dataset"])
        report = import_labels(file, file.name, dataset, user_of(request), given["replace"])
        return Response(LabelReportSerializer(report).data)

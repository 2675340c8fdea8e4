from uuid import UUID

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from ml.errors import InputError
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import validated
from webapp.importing.files import Incoming
from webapp.importing.images import FILE_FACTS, Destination, import_images
from webapp.importing.labels import import_labels
from webapp.importing.packs import launch_pack
from webapp.jobs.api import JobSerializer
from webapp.jobs.models import Job
from webapp.samples import datasets
from webapp.samples.models import TASK_CHOICES
from webapp.samples.station_data import undo_import
from webapp.weather.logs.mapping import Mapping
from webapp.weather.models import LogImport


class DestinationSerializer(serializers.Serializer):
    dataset = serializers.CharField()
    task = serializers.ChoiceField(TASK_CHOICES)
    station = serializers.CharField(default="", allow_blank=True)
    timezone = serializers.CharField(default="", allow_blank=True)
    folder = serializers.CharField(default="", allow_blank=True, help_text="The name of the imported folder.")
    time_pattern = serializers.CharField(default="", allow_blank=True, help_text="Such as %d.%m.%Y_%H-%M.")
    seconds_apart = serializers.FloatField(
        default=Destination.seconds_apart, help_text="Of a video's frames."
    )


class PackSerializer(DestinationSerializer):
    file = serializers.FileField(allow_empty_file=True)
    path = serializers.CharField(default="", allow_blank=True, help_text="In the folder. Default: its name.")


class ImageImportSerializer(DestinationSerializer):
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
    files = serializers.ListField(
        child=serializers.DictField(), help_text=f"Each has: {', '.join(FILE_FACTS)}."
    )


class WeatherImportSerializer(serializers.Serializer):
    file = serializers.FileField()
    station = serializers.CharField()
    timezone = serializers.CharField(default="", allow_blank=True)
    mapping = serializers.CharField(
        default="", allow_blank=True, help_text="JSON. It is saved for the station."
    )
    dry_run = serializers.BooleanField(default=False)


class WeatherReportSerializer(serializers.Serializer):
    read = serializers.IntegerField()
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    images_with_weather = serializers.IntegerField()
    rejected = serializers.ListField(child=serializers.DictField(), help_text="Each has a line and a reason.")
    notes = serializers.ListField(child=serializers.CharField())
    mapping = serializers.DictField(help_text="How the log was read.")
    batch = serializers.UUIDField(allow_null=True, help_text="For undoing it at weather-imports/.")


class LogImportSerializer(serializers.ModelSerializer):
    station = serializers.CharField()

    class Meta:
        model = LogImport
        fields = [
            "batch",
            "name",
            "station",
            "readings",
            "first_time",
            "last_time",
            "created_at",
            "undone_at",
        ]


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
        """Import pictures, zips and videos. Bad files are listed. Sending a file twice is harmless."""
        given = validated(ImageImportSerializer, request)
        files = given.pop("files")
        paths = given.pop("paths", None) or [file.name for file in files]
        if len(paths) != len(files):
            raise InputError(f"There are {len(files)} files but {len(paths)} paths.")
        incoming = [Incoming(path.replace("\\", "/"), file) for path, file in zip(paths, files, strict=True)]
        # Of several loose zips, none stands for the whole folder.
        given["folder"] = given["folder"] or "." * (len(files) > 1)
        facts: list[dict[str, str]] = []
        report = import_images(incoming, Destination(**given, user=user_of(request)), witness=facts.append)
        return Response(ImageReportSerializer(vars(report) | {"files": facts}).data)

    @extend_schema(request=WeatherImportSerializer, responses=WeatherReportSerializer)
    @action(detail=False, methods=["post"])
    def weather(self, request: Request) -> Response:
        """Import a station log, and match the station's images to it."""
        from webapp.importing.weather import import_weather

        given = validated(WeatherImportSerializer, request)
        given["mapping"] = Mapping.parse(given["mapping"]) if given["mapping"] else None
        report = import_weather(**given, file_name=given["file"].name, user=user_of(request))
        return Response(WeatherReportSerializer(report).data)

    @extend_schema(request=LabelImportSerializer, responses=LabelReportSerializer)
    @action(detail=False, methods=["post"])
    def labels(self, request: Request) -> Response:
        """Import labels for a dataset's pictures, from CSV or an export of Label Studio."""
        given = validated(LabelImportSerializer, request)
        file, dataset = given["file"], datasets.named(given["dataset"])
        report = import_labels(file, file.name, dataset, user_of(request), given["replace"])
        return Response(LabelReportSerializer(report).data)


class PackViewSet(mixins.RetrieveModelMixin, viewsets.GenericViewSet):
    """A large zip or video, which a worker imports. The job's `result` is the report of imports/images/."""

    read_role = write_role = Role.METEOROLOGIST
    queryset = Job.objects.filter(kind="import_pack")
    serializer_class = JobSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(request=PackSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        given = validated(PackSerializer, request)
        file = given.pop("file")
        job = launch_pack(file, given.pop("path") or file.name, Destination(**given, user=user_of(request)))
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class LogImportViewSet(mixins.ListModelMixin, viewsets.GenericViewSet):
    """Imports of weather, with a row for each station of each file."""

    read_role = write_role = Role.METEOROLOGIST
    queryset = LogImport.objects.select_related("station")
    serializer_class = LogImportSerializer
    filterset_fields = ["station__name"]
    lookup_field, lookup_url_kwarg = "batch", "uuid"
    lookup_value_regex = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, uuid: str) -> Response:
        """Put back what it replaced, and remove what it added. Gives how many readings were `undone`."""
        return Response({"undone": undo_import(UUID(uuid))})

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ml.cloud_removal.methods import DEFAULT_METHOD, METHODS
from ml.cloud_removal.outputs import FILE_NAMES
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import validated
from webapp.jobs.api import JobSerializer
from webapp.satellite import pictures, reconstructions
from webapp.satellite.models import Reconstruction, Scene
from webapp.satellite.scenes import add_scenes

RESULT_FILES = [*FILE_NAMES, "cloudy.png", "filled.png"]


class SceneSerializer(serializers.ModelSerializer):
    site = serializers.CharField(source="site.name")

    class Meta:
        model = Scene
        fields = ["id", "site", "name", "date", "width", "height", "band_names", "cloud_share"]


class SceneUploadSerializer(serializers.Serializer):
    site = serializers.CharField()
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True))


class SceneReportSerializer(serializers.Serializer):
    added = SceneSerializer(many=True)
    rejected = serializers.ListField(child=serializers.DictField(), help_text="Each has a path and a reason.")


class SceneFilter(filters.FilterSet):
    site = filters.CharFilter("site__name")


class SceneViewSet(viewsets.ReadOnlyModelViewSet):
    """The dates of each satellite site."""

    read_role, write_role = Role.VIEWER, Role.METEOROLOGIST
    queryset = Scene.objects.select_related("site")
    serializer_class = SceneSerializer
    filterset_class = SceneFilter

    @extend_schema(request={"multipart/form-data": SceneUploadSerializer}, responses=SceneReportSerializer)
    def create(self, request: Request) -> Response:
        """Add scenes. NAME_mask.tif, NAME_SCL.tif or NAME_Fmask.tif is the mask of NAME.tif."""
        given = validated(SceneUploadSerializer, request)
        return Response(SceneReportSerializer(add_scenes(given["site"], given["files"])).data)

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True)
    def image(self, request: Request, pk: str) -> FileResponse:
        """A small true-colour picture."""
        return FileResponse(default_storage.open(pictures.thumbnail_name(self.get_object())))


class ReconstructionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Reconstruction
        fields = ["id", "target", "references", "method", "summary", "job", "created_at"]


class CloudRemovalSerializer(serializers.Serializer):
    target = serializers.PrimaryKeyRelatedField(queryset=Scene.objects.all())
    references = serializers.PrimaryKeyRelatedField(queryset=Scene.objects.all(), many=True)
    method = serializers.ChoiceField(list(METHODS), default=DEFAULT_METHOD)


class ReconstructionViewSet(viewsets.ReadOnlyModelViewSet):
    """Scenes with their clouds removed."""

    read_role = Role.VIEWER
    queryset = Reconstruction.objects.prefetch_related("references")
    serializer_class = ReconstructionSerializer

    @extend_schema(request=CloudRemovalSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Launch cloud removal. When its job has succeeded, `result.reconstruction` is the new id."""
        job = reconstructions.launch(**validated(CloudRemovalSerializer, request), user=user_of(request))
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(
        parameters=[OpenApiParameter("name", location="path", enum=RESULT_FILES)],
        responses={(200, "application/octet-stream"): bytes},
    )
    @action(detail=True, url_path=r"files/(?P<name>[a-z.]+)")
    def file(self, request: Request, pk: str, name: str) -> FileResponse:
        """One of the result's GeoTIFFs or pictures."""
        if name not in RESULT_FILES:
            raise Http404
        return FileResponse(self.get_object().path(name).open("rb"), as_attachment=name in FILE_NAMES)

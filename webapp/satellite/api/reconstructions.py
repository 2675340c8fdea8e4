from django.http import FileResponse, Http404, HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ml.cloud_removal.methods import DEFAULT_METHOD, METHODS
from ml.cloud_removal.terms import FILE_NAMES, TRUE, VIEWS
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import validated
from webapp.jobs.api import JobSerializer
from webapp.satellite import reconstructions
from webapp.satellite.models import LAYERS, Reconstruction, Scene

RESULT_FILES = [*FILE_NAMES, "cloudy.png", "filled.png"]


class ReconstructionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Reconstruction
        fields = ["id", "target", "references", "method", "summary", "job", "created_at"]


class ScenesSerializer(serializers.Serializer):
    target = serializers.PrimaryKeyRelatedField(queryset=Scene.objects.all())
    references = serializers.ListField(
        child=serializers.PrimaryKeyRelatedField(queryset=Scene.objects.all()),
        default=None,
        help_text="Left out, they are chosen for you.",
    )


class CloudRemovalSerializer(ScenesSerializer):
    method = serializers.ChoiceField(list(METHODS), default=DEFAULT_METHOD)


class WindowSerializer(serializers.Serializer):
    layer = serializers.ChoiceField(list(LAYERS), default="filled")
    view = serializers.ChoiceField(list(VIEWS), default=TRUE)
    band = serializers.IntegerField(min_value=0, default=0, help_text="Of the uncertainty, from 0.")
    left = serializers.IntegerField(min_value=0, required=False)
    top = serializers.IntegerField(min_value=0, required=False)
    right = serializers.IntegerField(min_value=0, required=False)
    bottom = serializers.IntegerField(min_value=0, required=False)


class ReconstructionViewSet(viewsets.ReadOnlyModelViewSet):
    """Scenes with their clouds removed."""

    read_role = Role.VIEWER
    queryset = Reconstruction.objects.prefetch_related("references").select_related("target")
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

    @extend_schema(parameters=[WindowSerializer], responses={(200, "image/webp"): bytes})
    @action(detail=True)
    def window(self, request: Request, pk: str) -> HttpResponse:
        """A picture of part of the scene, in its pixels from the top left, reduced to at most 512 a side."""
        from webapp.satellite import pictures

        box = validated(WindowSerializer, request)
        layer, view, band = map(box.pop, ("layer", "view", "band"))
        picture = pictures.window_webp(self.get_object(), layer, view, band, box)
        return HttpResponse(picture, "image/webp", headers={"Cache-Control": "private, max-age=600"})

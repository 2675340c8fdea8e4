import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import validated
from webapp.satellite import uploads
from webapp.satellite.deleting import delete_scene
from webapp.satellite.models import LOOSE, Scene


class SceneSerializer(serializers.ModelSerializer):
    site = serializers.CharField(source="site.name", read_only=True)
    scale = serializers.FloatField(
        source="calibration.scale", help_text="Reflectance is (stored + offset) × scale."
    )
    offset = serializers.FloatField(source="calibration.offset")

    class Meta:
        model = Scene
        read_only_fields = ["name", "width", "height", "band_names", "cloud_share", "calibration_source"]
        fields = ["id", "site", "date", "scale", "offset", *read_only_fields]

    def update(self, scene: Scene, given: dict[str, Any]) -> Scene:
        from webapp.satellite.scenes import correct

        correct(scene, given.get("date", scene.date), **given.get("calibration", {}))
        return scene


class SceneUploadSerializer(serializers.Serializer):
    site = serializers.CharField()
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)


class SceneReportSerializer(serializers.Serializer):
    added = SceneSerializer(many=True)
    rejected = serializers.ListField(child=serializers.DictField(), help_text="Each has a path and a reason.")


class PartSerializer(serializers.Serializer):
    upload = serializers.UUIDField(help_text="The same for all the files of one import.")
    file = serializers.FileField(allow_empty_file=True)
    path = serializers.CharField(default="", trim_whitespace=False, help_text="Within the chosen folder.")


class MatchSerializer(serializers.Serializer):
    scene = serializers.IntegerField()
    correlation = serializers.FloatField(allow_null=True)
    cover = serializers.FloatField(help_text="The share of the target's gaps that are clear on this date.")
    is_proposed = serializers.BooleanField()


class PixelSerializer(serializers.Serializer):
    column = serializers.IntegerField()
    row = serializers.IntegerField()


class PointSerializer(serializers.Serializer):
    date = serializers.DateField()
    ndvi = serializers.FloatField()
    low = serializers.FloatField(help_text="With high, the 95% interval of a filled value.")
    high = serializers.FloatField()
    reconstruction = serializers.IntegerField(allow_null=True, help_text="Null where the pixel was clear.")


class DeletionSerializer(serializers.Serializer):
    with_results = serializers.BooleanField(
        default=False, help_text="Also delete the results made from the scene. For admins."
    )


class SceneFilter(filters.FilterSet):
    site = filters.CharFilter("site__name")


class SceneViewSet(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    """The dates of each satellite site. A scene's date, scale and offset can be corrected."""

    read_role, write_role = Role.VIEWER, Role.METEOROLOGIST
    queryset = Scene.objects.select_related("site")
    serializer_class = SceneSerializer
    filterset_class: type[SceneFilter] | None = SceneFilter

    @extend_schema(request={"multipart/form-data": SceneUploadSerializer}, responses=SceneReportSerializer)
    def create(self, request: Request) -> Response:
        """Add scenes from GeoTIFFs, band files and zips, and answer when they are in.

        NAME_mask.tif, NAME_SCL.tif or NAME_Fmask.tif is the mask of NAME.tif.
        """
        from webapp.satellite.scenes import add_scenes

        given = validated(SceneUploadSerializer, request)
        with tempfile.TemporaryDirectory(dir=settings.MEDIA_ROOT, prefix=".partial-") as scratch:
            folder = Path(scratch, LOOSE)
            uploads.receive_all(folder, given["files"])
            return Response(SceneReportSerializer(add_scenes(given["site"], folder)).data)

    @extend_schema(parameters=[DeletionSerializer], responses={204: None})
    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a scene and its files for good. A site goes with its last scene."""
        given = DeletionSerializer(data=request.query_params)
        given.is_valid(raise_exception=True)
        delete_scene(self.get_object(), user_of(request), **given.validated_data)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(exclude=True)
    @action(detail=False, methods=["post"])
    def part(self, request: Request) -> Response:
        """One file of the page's upload."""
        given = validated(PartSerializer, request)
        uploads.receive(uploads.folder_for(user_of(request), given["upload"]), given["file"], given["path"])
        return Response({})

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True)
    def image(self, request: Request, pk: str) -> FileResponse:
        """A small true-colour picture."""
        return FileResponse(default_storage.open(self.get_object().thumbnail_name))

    @extend_schema(responses=MatchSerializer(many=True))
    @action(detail=True, pagination_class=None, filterset_class=None)
    def references(self, request: Request, pk: str) -> Response:
        """How well each other date of the site would serve to fill this one."""
        from webapp.satellite.references import matches_for

        return Response(
            [{"scene": scene.pk, **vars(match)} for scene, match in matches_for(self.get_object()).items()]
        )

    @extend_schema(parameters=[PixelSerializer], responses=PointSerializer(many=True))
    @action(detail=True, pagination_class=None, filterset_class=None)
    def ndvi(self, request: Request, pk: str) -> Response:
        """A pixel's NDVI on each date of the site on which it is clear or has been filled."""
        from webapp.satellite.series import ndvi_series

        points = ndvi_series(self.get_object(), **validated(PixelSerializer, request))
        return Response(PointSerializer(points, many=True).data)

from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request

from ml.errors import InputError
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import IdField, jpeg_response, validated
from webapp.monitoring import videos
from webapp.monitoring.models import VideoScan


class VideoSerializer(serializers.ModelSerializer):
    file = serializers.FileField(write_only=True)
    status = serializers.CharField(source="job.status", read_only=True)
    error = serializers.CharField(source="job.error", read_only=True)
    model = serializers.IntegerField(source="model_id", read_only=True, help_text="0 is the starter.")

    class Meta:
        model = VideoScan
        fields = ["id", "file", "name", "status", "error", "model", "result", "frames"]
        read_only_fields = ["name", "result", "frames"]

    def create(self, validated_data: dict[str, Any]) -> VideoScan:
        return videos.launch_scan(validated_data["file"], user_of(self.context["request"]))


class NumberSerializer(serializers.Serializer):
    number = IdField(help_text="A place in `frames`, from 0.")


class VideoViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    """Videos that were scanned for sandstorms. Upload one, and ask again until its status has settled."""

    read_role = write_role = Role.METEOROLOGIST
    queryset = VideoScan.objects.select_related("job")
    serializer_class = VideoSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(parameters=[NumberSerializer], responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def frame(self, request: Request, pk: str) -> FileResponse:
        scan, number = self.get_object(), validated(NumberSerializer, request)["number"]
        if number >= len(scan.frames):
            raise InputError(f"This video has {len(scan.frames)} frames kept.")
        return jpeg_response(scan.frame_path(number).open("rb"))

from django.db.models import QuerySet
from django.http import FileResponse, Http404, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ml.errors import InputError
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import jpeg_response
from webapp.monitoring import frames, series, verdicts
from webapp.monitoring.filters import FrameFilter
from webapp.monitoring.models import Frame
from webapp.samples.pictures import LONGEST_SIDES


class FrameSerializer(serializers.ModelSerializer):
    model = serializers.IntegerField(source="model_id", allow_null=True, help_text="0 is the starter.")
    image = serializers.SerializerMethodField(help_text="Null once retention has removed it.")

    class Meta:
        model = Frame
        fields = ["id", "camera", "time", "outcome", "confidence", "storm", "model", "event", "image"]

    def get_image(self, frame: Frame) -> str | None:
        return frame.picture_url if frame.has_picture else None


class FrameViewSet(viewsets.ReadOnlyModelViewSet):
    """The cameras' observations, newest first."""

    read_role, write_role = Role.VIEWER, Role.METEOROLOGIST
    queryset = Frame.objects.none()
    serializer_class = FrameSerializer
    filterset_class = FrameFilter

    def get_queryset(self) -> QuerySet[Frame]:
        return Frame.objects.order_by("-time" if "camera" in self.request.query_params else "-id")

    def filter_queryset(self, queryset: QuerySet[Frame]) -> QuerySet[Frame]:  # type: ignore[override]
        return queryset if self.detail else super().filter_queryset(queryset)

    @extend_schema(
        parameters=[OpenApiParameter("size", enum=list(LONGEST_SIDES), default="large")],
        responses={(200, "image/jpeg"): bytes},
    )
    @action(detail=True)
    def image(self, request: Request, pk: str) -> FileResponse:
        if not (frame := self.get_object()).has_picture:
            raise Http404("Its picture is past its time, and has been removed.")
        return jpeg_response(frames.picture(frame, request.query_params.get("size", "large")))

    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    @action(detail=True, methods=["post"])
    def label(self, request: Request, pk: str) -> Response:
        """Send the frame to the head of a labelling queue. Gives its `sample` and `dataset`."""
        frame = self.get_object()
        for sample in verdicts.send_to_labelling(frame.camera, [frame], user_of(request)):
            return Response({"sample": sample.pk, "dataset": sample.dataset.name})
        raise InputError("Its picture is past its time, and has been removed.")

    @extend_schema(responses={(200, "text/csv"): str}, filters=True)
    @action(detail=False)
    def csv(self, request: Request) -> StreamingHttpResponse:
        """The time series, camera by camera."""
        return StreamingHttpResponse(
            series.as_csv(self.filter_queryset(self.get_queryset())),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": 'attachment; filename="observations.csv"'},
        )

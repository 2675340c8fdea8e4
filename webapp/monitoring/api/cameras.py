import re
from datetime import datetime, timedelta
from typing import IO, Any, cast

from django.contrib.auth.models import AnonymousUser
from django.http import FileResponse
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers, status, viewsets
from rest_framework.authentication import SessionAuthentication
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ml.errors import InputError
from ml.monitoring.events import Rule
from webapp.accounts.access import user_of
from webapp.accounts.authentication import TokenAuthentication, offered_digest
from webapp.accounts.models import Role
from webapp.accounts.permissions import HasRole
from webapp.core.api import InstantField, jpeg_response, validated
from webapp.monitoring import cameras, frames
from webapp.monitoring.api.frames import FrameSerializer
from webapp.monitoring.models import Camera, Source
from webapp.monitoring.replays import Replay
from webapp.monitoring.sources import limits
from webapp.monitoring.sources.grabbing import try_out
from webapp.monitoring.states import state_of
from webapp.samples import station_data
from webapp.samples.models import Dataset
from webapp.weather.api import PushedReadingSerializer, pushed_readings


def secret() -> serializers.CharField:
    return serializers.CharField(
        write_only=True, required=False, allow_blank=True, trim_whitespace=False, max_length=200
    )


class CameraSerializer(serializers.ModelSerializer):
    station = serializers.CharField(help_text="Its name. It is created if need be.")
    timezone = serializers.CharField(write_only=True, required=False, help_text="For a station without one.")
    address = serializers.CharField(write_only=True, required=False, allow_blank=True, max_length=2000)
    username, password = secret(), secret()
    mask = serializers.ListField(child=serializers.ListField(child=serializers.FloatField()), required=False)
    dataset = serializers.SlugRelatedField(
        "name", queryset=Dataset.objects.all(), required=False, allow_null=True
    )
    # Declared, because a form post would read a missing checkbox as false.
    is_active = serializers.BooleanField(default=True)
    checks_certificate = serializers.BooleanField(default=True)

    class Meta:
        model = Camera
        fields = [
            *("id", "name", "station", "timezone", "task", "source", "address", "username", "password"),
            *("checks_certificate", "interval_s", "is_active", "latitude", "longitude", "mask", "open_at"),
            *("close_at", "persistence", "keep_hours", "keep_days", "dataset"),
        ]

    def create(self, validated_data: dict[str, Any]) -> Camera:
        return cameras.save(Camera(), validated_data)

    def update(self, instance: Camera, validated_data: dict[str, Any]) -> Camera:
        return cameras.save(instance, validated_data)

    def to_representation(self, instance: Camera) -> dict[str, Any]:
        state = state_of(instance)
        live = {
            "state": state.key,
            "fault": state.fault,
            "frame": state.frame and FrameSerializer(state.frame).data,
            "frame_age_s": state.age,
            "event": state.event and state.event.pk,
        }
        shown = {"shown_address": instance.shown_address} if user_of(self.context["request"]).is_admin else {}
        return super().to_representation(instance) | shown | live


class PushedFrameSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="Or send the picture as the whole body, and `time` in the query.")
    time = InstantField(required=False, help_text="When it was taken. Default: now.")


class ReplaySerializer(serializers.Serializer):
    open_at = serializers.FloatField(required=False)
    close_at = serializers.FloatField(required=False)
    persistence = serializers.IntegerField(required=False)
    days = serializers.IntegerField(min_value=1, max_value=365, default=30)


class WholeBody(parsers.BaseParser):
    media_type = "*/*"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        return {"content": stream.read(limits.MAX_BYTES + 1)}


class CameraAuthentication(TokenAuthentication):
    def authenticate(self, request: Request) -> Any:
        digest = offered_digest(request)
        camera = digest and Camera.objects.filter(token_digest=digest).first()
        return (AnonymousUser(), camera) if camera else None


class CameraScheme(OpenApiAuthenticationExtension):
    target_class = CameraAuthentication
    name = "cameraToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class IsThisCamera(HasRole):
    message = "Only this camera's own token, or an admin, may do this."

    def has_permission(self, request: Request, view: Any) -> bool:
        if isinstance(request.auth, Camera):
            return str(request.auth.pk) == view.kwargs["pk"]
        return super().has_permission(request, view)


PUSHED: dict[str, Any] = {
    "detail": True,
    "methods": ["post"],
    "authentication_classes": [CameraAuthentication, TokenAuthentication, SessionAuthentication],
    "permission_classes": [IsThisCamera],
}


class CameraViewSet(viewsets.ModelViewSet):
    """Cameras, each with its `state`, `fault`, newest `frame`, `frame_age_s` and open `event`.

    The address and credentials are never given back. Leave them out to keep them.
    """

    read_role = Role.VIEWER
    queryset = Camera.objects.select_related("station", "dataset")
    serializer_class = CameraSerializer
    filterset_fields = ["name", "task", "is_active"]
    http_method_names = ["get", "post", "patch", "delete", "head", "options"]

    def perform_destroy(self, instance: Camera) -> None:
        cameras.delete(instance)

    @extend_schema(request=None, responses={(200, "image/jpeg"): bytes})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> FileResponse:
        """Fetch one picture now, without storing it."""
        return jpeg_response(try_out(self.get_object()))

    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    @action(detail=True, methods=["post"])
    def token(self, request: Request, pk: str) -> Response:
        """Make the `token` with which this camera pushes frames and readings. It replaces the last."""
        return Response({"token": cameras.issue_token(self.get_object())})

    @extend_schema(request={"multipart/form-data": PushedFrameSerializer}, responses={202: FrameSerializer})
    @action(**PUSHED, parser_classes=[parsers.MultiPartParser, WholeBody])
    def frames(self, request: Request, pk: str) -> Response:
        """Push one frame. Sending it again with the same time changes nothing."""
        camera = self.get_object()
        if camera.source != Source.PUSH or not camera.is_active:
            raise InputError("This camera is switched off, or its frames are fetched and not pushed.")
        frame = frames.receive(camera, *_pushed(request))
        return Response(FrameSerializer(frame).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=PushedReadingSerializer(many=True), responses=OpenApiTypes.OBJECT)
    @action(**PUSHED)
    def readings(self, request: Request, pk: str) -> Response:
        """Store one reading, or a list of them, for this camera's station."""
        return Response(station_data.push_readings(self.get_object().station, pushed_readings(request)))

    @extend_schema(parameters=[ReplaySerializer], responses=OpenApiTypes.OBJECT)
    @action(detail=True, read_role=Role.ADMIN)
    def replay(self, request: Request, pk: str) -> Response:
        """What another rule would have made of the last days. Nothing changes."""
        camera, given, now = self.get_object(), validated(ReplaySerializer, request), timezone.now()
        start = now - timedelta(days=given.pop("days"))
        return Response(Replay(camera, Rule(**vars(camera.rule) | given), start, now).summary)


def _pushed(request: Request) -> tuple[bytes, datetime | None]:
    given, file = cast(dict[str, Any], request.data), request.FILES.get("file")
    content = file.read(limits.MAX_BYTES + 1) if file else given.get("content")
    if not isinstance(content, bytes):
        raise InputError("Send the picture as the body, or as a form's field `file`.")
    # In a query, an offset's plus sign turns into a space.
    time = given.get("time") or re.sub(r"(:\d\d[.\d]*) ", r"\1+", request.GET.get("time", ""))
    return content, InstantField().run_validation(time) if time else None

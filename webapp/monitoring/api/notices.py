from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.monitoring import delivery, notices, troubles
from webapp.monitoring.models import Channel, Silence, Trouble


class ChannelSerializer(serializers.ModelSerializer):
    scheme = serializers.CharField(read_only=True)
    gets_events = serializers.BooleanField(default=True)
    gets_troubles = serializers.BooleanField(default=True)

    class Meta:
        model = Channel
        fields = ["id", "name", "address", "scheme", "gets_events", "gets_troubles"]
        extra_kwargs = {"address": {"write_only": True, "validators": [delivery.check_address]}}


class ChannelViewSet(viewsets.ModelViewSet):
    """Where notices go. The address is one of apprise's, and is never given back."""

    queryset = Channel.objects.all()
    serializer_class = ChannelSerializer
    http_method_names = ["get", "post", "patch", "delete", "head", "options"]

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        delivery.send_test(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class SilenceSerializer(serializers.ModelSerializer):
    hours = serializers.FloatField(write_only=True)
    created_by = serializers.CharField(read_only=True)

    class Meta:
        model = Silence
        fields = ["id", "camera", "hours", "until", "reason", "created_by"]
        read_only_fields = ["until"]

    def create(self, validated_data: dict[str, Any]) -> Silence:
        camera, reason = validated_data.get("camera"), validated_data.get("reason", "")
        return notices.silence(camera, validated_data["hours"], reason, user_of(self.context["request"]))


class SilenceViewSet(
    mixins.CreateModelMixin, mixins.DestroyModelMixin, mixins.ListModelMixin, viewsets.GenericViewSet
):
    """The silences in force. An event that is still open when one ends is told then."""

    read_role, write_role = Role.VIEWER, Role.METEOROLOGIST
    queryset = Silence.objects.none()
    serializer_class = SilenceSerializer

    def get_queryset(self) -> QuerySet[Silence]:
        return Silence.objects.in_force()

    def perform_destroy(self, instance: Silence) -> None:
        notices.lift(instance)


class TroubleSerializer(serializers.ModelSerializer):
    class Meta:
        model = Trouble
        fields = ["id", "camera", "title", "detail", "opened_at"]


class TroubleViewSet(mixins.ListModelMixin, viewsets.GenericViewSet):
    """What is wrong now: dead cameras and workers, overload, a full disk, drift."""

    read_role = Role.VIEWER
    queryset = troubles.present()
    serializer_class = TroubleSerializer

from django.http import FileResponse, HttpResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from ml.images import jpeg
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import jpeg_response, validated
from webapp.monitoring import cap, frames, verdicts
from webapp.monitoring.api.frames import FrameSerializer
from webapp.monitoring.models import Entry, Event


class EntrySerializer(serializers.ModelSerializer):
    author = serializers.CharField(allow_null=True)

    class Meta:
        model = Entry
        fields = ["kind", "text", "author", "created_at"]


class EventSerializer(serializers.ModelSerializer):
    model = serializers.IntegerField(source="model_id", help_text="0 is the starter.")
    is_open = serializers.BooleanField()
    is_out_of_sight = serializers.BooleanField()
    peak_frame = FrameSerializer()
    log = EntrySerializer(many=True)

    class Meta:
        model = Event
        fields = [
            *("id", "camera", "is_open", "is_out_of_sight", "started_at", "shown_until", "closed_at"),
            *("is_cleared", "peak", "peak_frame", "model", "weather", "attention", "is_acknowledged"),
            *("verdict", "log"),
        ]


class ActSerializer(serializers.Serializer):
    action = serializers.ChoiceField([one.value for one in verdicts.ACTIONS])
    text = serializers.CharField(default="", allow_blank=True)


class EventFilter(filters.FilterSet):
    is_open = filters.BooleanFilter("closed_at", "isnull")
    since = filters.IsoDateTimeFilter("started_at", "gte")

    class Meta:
        model = Event
        fields = ["camera", "verdict"]


class AcceptsCap(JSONRenderer):
    """Lets a client ask for XML. Only refusals pass through it."""

    media_type = "*/*"


class EventViewSet(viewsets.ReadOnlyModelViewSet):
    """Sandstorm events, newest first."""

    read_role, write_role = Role.VIEWER, Role.METEOROLOGIST
    queryset = Event.objects.select_related("camera", "peak_frame").prefetch_related("log__author")
    serializer_class = EventSerializer
    filterset_class = EventFilter

    @extend_schema(request=ActSerializer)
    @action(detail=True, methods=["post"])
    def act(self, request: Request, pk: str) -> Response:
        """A verdict also sends the event's frames to labelling. `end` is for one that is out of sight."""
        given = validated(ActSerializer, request)
        event = verdicts.act(self.get_object(), given["action"], user_of(request), given["text"])
        return Response(EventSerializer(event).data)

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def judged(self, request: Request, pk: str) -> FileResponse:
        """The peak frame under its mask, which is the picture that the attention maps lie over."""
        event = self.get_object()
        return jpeg_response(jpeg(frames.as_judged(event.peak_frame, event.attention.get("mask", []))))

    @extend_schema(responses={(200, cap.CONTENT_TYPE): str})
    @action(detail=True, renderer_classes=[JSONRenderer, AcceptsCap])
    def cap(self, request: Request, pk: str) -> HttpResponse:
        """Its newest CAP 1.2 message, which is a draft until a forecaster confirms the event."""
        event = self.get_object()
        headers = {"Content-Disposition": f'attachment; filename="event-{event.pk}.xml"'}
        return HttpResponse(cap.document(event), cap.CONTENT_TYPE, headers=headers)

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.jobs import queue
from webapp.jobs.models import Job, LogEntry


class LogEntrySerializer(serializers.ModelSerializer):
    class Meta:
        model = LogEntry
        fields = ["time", "text", "curve"]


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = [
            *(
                "id",
                "kind",
                "title",
                "parameters",
                "whole",
                "status",
                "cancel_requested",
                "fraction",
                "stage",
            ),
            *("seconds_left", "result", "error", "created_at", "started_at", "finished_at"),
        ]


class JobViewSet(viewsets.ReadOnlyModelViewSet):
    """Training, cloud removal and scoring, with their progress."""

    queryset = Job.objects.all()
    serializer_class = JobSerializer
    filterset_fields = ["kind", "status"]

    @extend_schema(responses=LogEntrySerializer(many=True))
    @action(detail=True, filterset_fields=[])
    def log(self, request: Request, pk: str) -> Response:
        entries = self.paginate_queryset(self.get_object().log.all())
        return self.get_paginated_response(LogEntrySerializer(entries, many=True).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        job = self.get_object()
        queue.cancel(job)
        return Response(JobSerializer(job).data)

from django.http import FileResponse, Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import validated
from webapp.jobs import queue
from webapp.jobs.api import JobSerializer
from webapp.satellite import experiments
from webapp.satellite.api.reconstructions import ScenesSerializer
from webapp.satellite.models import Experiment

PICTURE_FILES = [f"{name}.png" for name in experiments.PICTURES]


class ExperimentSerializer(serializers.ModelSerializer):
    class Meta:
        model = Experiment
        fields = ["id", "target", "references", "figures", "job", "created_at"]


class ExperimentViewSet(viewsets.ReadOnlyModelViewSet):
    """Runs of the cloud removal paper's experiment."""

    read_role = Role.VIEWER
    queryset = Experiment.objects.prefetch_related("references")
    serializer_class = ExperimentSerializer

    @extend_schema(request=ScenesSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Launch the experiment. When its job has succeeded, `result.experiment` is the new id."""
        given = validated(ScenesSerializer, request)
        job = queue.enqueue(experiments.draft(given["target"].site, **given, user=user_of(request)))
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(
        parameters=[OpenApiParameter("name", location="path", enum=PICTURE_FILES)],
        responses={(200, "image/png"): bytes},
    )
    @action(detail=True, url_path=r"files/(?P<name>[a-z.]+)")
    def file(self, request: Request, pk: str, name: str) -> FileResponse:
        """The crop in true colour: as it is, under simulated cloud, or as a method filled it."""
        if name not in PICTURE_FILES:
            raise Http404
        return FileResponse(self.get_object().path(name).open("rb"))

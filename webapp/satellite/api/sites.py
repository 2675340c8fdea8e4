from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import validated
from webapp.jobs.api import JobSerializer
from webapp.satellite import reconstructions, uploads
from webapp.satellite.models import Site


class SiteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Site
        fields = ["id", "name"]


class ServerFolderSerializer(serializers.Serializer):
    site = serializers.CharField()
    path = serializers.CharField(help_text="The full path of a folder, zip or file on the server.")


class LaunchedSerializer(serializers.Serializer):
    jobs = JobSerializer(many=True)
    skipped = serializers.ListField(child=serializers.DictField(), help_text="Each has a scene and a reason.")


class SiteViewSet(viewsets.ReadOnlyModelViewSet):
    """The places that have satellite scenes."""

    read_role = Role.VIEWER
    queryset = Site.objects.all()
    serializer_class = SiteSerializer

    @extend_schema(request=ServerFolderSerializer, responses={202: JobSerializer})
    @action(detail=False, methods=["post"], url_path="import")
    def load(self, request: Request) -> Response:
        """Add the scenes of a server folder. The job's result has `added` and `rejected`."""
        job = uploads.launch_from_server(**validated(ServerFolderSerializer, request), user=user_of(request))
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=None, responses={202: LaunchedSerializer})
    @action(detail=True, methods=["post"])
    def fill(self, request: Request, pk: str) -> Response:
        """Fill every cloudy date that has not been filled, each from its proposed references."""
        launched = reconstructions.fill_every_date(self.get_object(), user_of(request))
        return Response(LaunchedSerializer(launched).data, status.HTTP_202_ACCEPTED)

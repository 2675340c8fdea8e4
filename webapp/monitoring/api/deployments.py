from rest_framework import mixins, serializers, viewsets

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.monitoring import deployments
from webapp.monitoring.models import Deployment
from webapp.training.models import ModelVersion


class DeploymentSerializer(serializers.ModelSerializer):
    model = serializers.PrimaryKeyRelatedField(source="version", queryset=ModelVersion.objects.all())
    only_new = serializers.BooleanField(
        default=False, write_only=True, help_text="Do not score the images that are here already."
    )

    class Meta:
        model = Deployment
        fields = ["task", "model", "only_new", "previous", "deployed_at", "job"]
        read_only_fields = ["task", "previous", "job"]


class DeploymentViewSet(mixins.CreateModelMixin, mixins.ListModelMixin, viewsets.GenericViewSet):
    """The model in use for each task. Deploying one replaces the last. Deploy `previous` to roll back."""

    read_role = Role.VIEWER
    queryset = Deployment.objects.all()
    serializer_class = DeploymentSerializer

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        given = serializer.validated_data
        serializer.instance = deployments.deploy(
            given["version"], user_of(self.request), not given["only_new"]
        )

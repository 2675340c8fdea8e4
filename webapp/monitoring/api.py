from rest_framework import mixins, serializers, viewsets

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.monitoring import deployments
from webapp.monitoring.models import Deployment
from webapp.training.models import ModelVersion


class DeploymentSerializer(serializers.ModelSerializer):
    model = serializers.PrimaryKeyRelatedField(source="version", queryset=ModelVersion.objects.all())

    class Meta:
        model = Deployment
        fields = ["task", "model", "deployed_at", "job"]
        read_only_fields = ["task", "job"]


class DeploymentViewSet(mixins.CreateModelMixin, mixins.ListModelMixin, viewsets.GenericViewSet):
    """The model in use for each task. Deploying one replaces the last, and scores every image of the task."""

    read_role = Role.VIEWER
    queryset = Deployment.objects.all()
    serializer_class = DeploymentSerializer

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = deployments.deploy(serializer.validated_data["version"], user_of(self.request))

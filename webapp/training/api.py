from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ml.networks.catalog import NETWORKS, PRESETS
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import validated
from webapp.jobs import queue
from webapp.jobs.api import JobSerializer
from webapp.samples.models import Dataset
from webapp.training.filters import PredictionFilter
from webapp.training.models import ModelVersion, Prediction
from webapp.training.runs import draft_run


class RunSerializer(serializers.Serializer):
    dataset = serializers.SlugRelatedField("name", queryset=Dataset.objects.all())
    model = serializers.ChoiceField(list(NETWORKS))
    preset = serializers.ChoiceField(
        PRESETS, required=False, help_text="Default: paper on a GPU, else quick."
    )
    epochs = serializers.IntegerField(required=False)
    seed = serializers.IntegerField(default=0)


class RunViewSet(viewsets.ViewSet):
    @extend_schema(request=RunSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Launch a training run. When its job has succeeded, `result.model` is the new model's id."""
        job = queue.enqueue(draft_run(**validated(RunSerializer, request), user=user_of(request)))
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class ModelVersionSerializer(serializers.ModelSerializer):
    dataset = serializers.CharField(source="dataset.name")
    task = serializers.CharField(source="dataset.task")
    metrics = serializers.DictField(source="card.metrics")
    cannot_predict = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = ModelVersion
        fields = ["id", "dataset", "task", "metrics", "cannot_predict", "card", "job", "created_at"]


class ModelVersionViewSet(viewsets.ReadOnlyModelViewSet):
    """Trained models, with their scores and confusion matrices."""

    read_role = Role.VIEWER
    queryset = ModelVersion.objects.select_related("snapshot__dataset")
    serializer_class = ModelVersionSerializer


class PredictionSerializer(serializers.ModelSerializer):
    model = serializers.IntegerField(source="version_id")
    path = serializers.CharField(source="sample.path")
    captured_at = serializers.DateTimeField(source="sample.captured_at", allow_null=True)
    image = serializers.CharField(source="sample.picture_url")

    class Meta:
        model = Prediction
        fields = [
            *("id", "model", "sample", "path", "captured_at", "image"),
            *("is_test", "truth", "label", "probabilities", "weather_used"),
        ]


class PredictionViewSet(viewsets.ReadOnlyModelViewSet):
    """What models made of their test images and, once deployed, of every image."""

    read_role = Role.VIEWER
    queryset = Prediction.objects.detailed().order_by("id")
    serializer_class = PredictionSerializer
    filterset_class = PredictionFilter

    @extend_schema(responses=dict)
    @action(detail=True)
    def attention(self, request: Request, pk: str) -> Response:
        """Each attention map by name, as rows of numbers over the central crop that the network saw."""
        return Response(self.get_object().attention_maps)

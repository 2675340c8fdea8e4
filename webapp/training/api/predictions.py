from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.models import Role
from webapp.training.filters import PredictionFilter
from webapp.training.models import Prediction


class PredictionSerializer(serializers.ModelSerializer):
    model = serializers.IntegerField(source="version_id")
    path = serializers.CharField(source="sample.path")
    captured_at = serializers.DateTimeField(source="sample.captured_at", allow_null=True)
    image = serializers.CharField(source="sample.picture_url")

    class Meta:
        model = Prediction
        fields = [
            *("id", "model", "sample", "path", "captured_at", "image"),
            *("is_test", "truth", "label", "probabilities", "weather_used", "weather_unused"),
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

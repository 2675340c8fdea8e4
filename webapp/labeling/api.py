from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.labeling import labels
from webapp.labeling.models import Label


class LabelSerializer(serializers.ModelSerializer):
    uuid = serializers.UUIDField(required=False, help_text="Choose one to make a retry harmless.")
    dataset = serializers.CharField(source="sample.dataset.name", read_only=True)
    path = serializers.CharField(source="sample.path", read_only=True)
    author = serializers.CharField(source="author.username", read_only=True, allow_null=True)

    class Meta:
        model = Label
        fields = ["id", "uuid", "sample", "dataset", "path", "label", "source", "author", "created_at"]
        read_only_fields = ["source"]
        extra_kwargs = {"label": {"required": True}}


class LabelFilter(filters.FilterSet):
    dataset = filters.CharFilter("sample__dataset__name")
    sample = filters.NumberFilter("sample_id")
    author = filters.CharFilter("author__username")


class LabelViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    """Every label ever given, oldest first. A sample's newest is its present label."""

    read_role = write_role = Role.METEOROLOGIST
    queryset = Label.objects.select_related("sample__dataset", "author")
    serializer_class = LabelSerializer
    filterset_class = LabelFilter
    lookup_field = "uuid"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # A label that waited in a browser must not be credited to whoever has signed in since.
        if request.headers.get("X-Account") not in (None, user_of(request).account_key):
            raise PermissionDenied("Another account is signed in. Sign in as yourself in another tab.")

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        given = serializer.validated_data
        serializer.instance = labels.give(
            given["sample"], given["label"], user_of(self.request), given.get("uuid")
        )

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, uuid: str) -> Response:
        """Take back one of your own labels."""
        return Response(LabelSerializer(labels.undo(self.get_object(), user_of(request))).data)

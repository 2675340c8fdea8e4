from typing import Any
from uuid import UUID, uuid4

from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ml.errors import InputError
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import IdField, validated
from webapp.core.database import MAX_AT_ONCE
from webapp.labeling import labels
from webapp.labeling.models import Label
from webapp.samples.models import Sample, undeleted


class LabellerView(APIView):
    read_role = write_role = Role.METEOROLOGIST

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # A label that waited in a browser must not be credited to whoever has signed in since.
        if request.headers.get("X-Account") not in (None, user_of(request).account_key):
            raise PermissionDenied("Another account is signed in. Sign in as yourself in another tab.")


class BatchItemSerializer(serializers.Serializer):
    sample = IdField(source="sample_id")
    sha256 = serializers.CharField(
        default="", write_only=True, help_text="The sample's. The label is refused if it has another."
    )
    label = serializers.CharField(  # type: ignore[assignment]
        help_text="A class key, or later, night, raindrops, glare or obstruction."
    )
    is_blind = serializers.BooleanField(
        default=False, help_text="True makes it an opinion beside other people's. False replaces theirs."
    )
    suggestion = serializers.CharField(
        default="", allow_blank=True, help_text="The class suggested on screen."
    )
    as_of = serializers.DateTimeField(
        required=False,
        help_text="When you read the sample. If someone has labelled it since, yours is an opinion.",
    )


class LabelSerializer(BatchItemSerializer):
    id = serializers.IntegerField(read_only=True)
    uuid = serializers.UUIDField(default=uuid4, help_text="Choose one to make a retry harmless.")
    dataset = serializers.CharField(source="sample.dataset.name", read_only=True)
    path = serializers.CharField(source="sample.path", read_only=True)
    source = serializers.CharField(read_only=True)  # type: ignore[assignment]
    origin = serializers.CharField(read_only=True)
    author = serializers.CharField(source="author.username", read_only=True, allow_null=True)
    batch = serializers.UUIDField(read_only=True, allow_null=True)
    created_at = serializers.DateTimeField(read_only=True)

    def create(self, validated_data: dict[str, Any]) -> Label:
        [label] = _drafts([validated_data], self.context["request"])
        return labels.give(label)


def _drafts(items: list[dict[str, Any]], request: Request) -> list[Label]:
    """After a restore, an id may have passed to another picture than the one that a browser showed."""
    meant = {(one["sample_id"], sha256) for one in items if (sha256 := one.pop("sha256"))}
    held = dict(Sample.objects.filter(pk__in=[pk for pk, _ in meant]).values_list("pk", "sha256"))
    for pk, sha256 in meant:
        if held.get(pk, sha256) != sha256:
            raise InputError(
                f"Sample {pk} is not the picture that was labelled. Was a backup restored since?"
            )
    return [Label(**one, author=user_of(request)) for one in items]


class LabelFilter(filters.FilterSet):
    dataset = filters.CharFilter("sample__dataset__name")
    sample = filters.NumberFilter("sample_id")
    author = filters.CharFilter("author__username")


class LabelViewSet(LabellerView, mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    """Every label ever given, oldest first. A sample's present label is in `samples/`."""

    queryset = Label.objects.filter(undeleted("sample__dataset")).select_related("sample__dataset", "author")
    serializer_class = LabelSerializer
    filterset_class = LabelFilter
    lookup_field = "uuid"

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, uuid: str) -> Response:
        """Take back one of your own labels."""
        return Response(
            LabelSerializer(labels.undo(get_object_or_404(Label, uuid=uuid), user_of(request))).data
        )


class BatchSerializer(serializers.Serializer):
    uuid = serializers.UUIDField(default=uuid4, help_text="Choose one to make a retry harmless.")
    labels = BatchItemSerializer(many=True, allow_empty=False, max_length=MAX_AT_ONCE, write_only=True)  # type: ignore[call-arg]


class UndoneSerializer(serializers.Serializer):
    undone = serializers.IntegerField()
    overruled = serializers.IntegerField(help_text="Left alone, because they have been replaced since.")


class BatchViewSet(LabellerView, viewsets.ViewSet):
    lookup_field = "uuid"

    @extend_schema(request=BatchSerializer, responses={201: BatchSerializer})
    def create(self, request: Request) -> Response:
        """Label up to 2,000 samples in one action. All are stored, or none."""
        given = validated(BatchSerializer, request)
        labels.give_batch(_drafts(given["labels"], request), given["uuid"])
        return Response({"uuid": given["uuid"]}, status.HTTP_201_CREATED)

    @extend_schema(
        request=None, responses=UndoneSerializer, parameters=[OpenApiParameter("uuid", UUID, "path")]
    )
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, uuid: str) -> Response:
        """Take back a batch, or an import of labels. Admins may take back anyone's."""
        batch = serializers.UUIDField().run_validation(uuid)
        if not Label.objects.filter(batch=batch).exists():
            raise NotFound("There is no such batch.")
        return Response(labels.undo_batch(batch, user_of(request))._asdict())

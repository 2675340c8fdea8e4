from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import user_of
from webapp.core.api import IdField, validated
from webapp.labeling import queue
from webapp.labeling.api import LabellerView
from webapp.labeling.sources import SOURCES
from webapp.labeling.sources.wish import Wish
from webapp.samples.datasets import named


class KeptSerializer(serializers.Serializer):
    id = IdField()
    as_of = serializers.DateTimeField()


class WishSerializer(serializers.Serializer):
    dataset = serializers.CharField()
    visit = serializers.UUIDField(
        help_text="Choose one for each browser tab or program. It holds the leases."
    )
    source = serializers.ChoiceField(list(SOURCES), default="next")  # type: ignore[assignment]
    count = serializers.IntegerField(min_value=0, max_value=500, default=10, help_text="0 only renews.")
    release = serializers.UUIDField(default=None, help_text="A visit whose leases to give up first.")
    sample = IdField(
        required=False, help_text="For all and timeline, the last one seen. For like, the example."
    )
    keep = serializers.ListField(
        child=KeptSerializer(),
        required=False,
        max_length=10_000,
        help_text="To lease again, if they are still free.",
    )
    start = IdField(required=False, help_text="For all: the first one.")
    filters = serializers.CharField(required=False, help_text="For all: those of samples/, as a query.")
    station = IdField(required=False, help_text="For timeline.")
    since = serializers.DateTimeField(required=False, help_text="For timeline.")
    label = serializers.CharField(required=False, help_text="For suggestion: only this class.")  # type: ignore[assignment]
    with_reserved = serializers.BooleanField(default=False, help_text="For wrong: test images instead.")


class TakenSerializer(serializers.Serializer):
    results = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each has id, path, image and label. Send back its sha256, is_blind, suggestion and as_of.",
    )
    held = serializers.ListField(
        child=serializers.IntegerField(), allow_null=True, help_text="The visit's leases."
    )
    counts = serializers.DictField(
        child=serializers.IntegerField(), help_text="The dataset's samples by status."
    )
    with_colleagues = serializers.IntegerField(
        help_text="If the results ran short, how many samples others hold."
    )


class QueueViewSet(LabellerView, viewsets.ViewSet):
    @extend_schema(request=WishSerializer, responses={200: TakenSerializer})
    def create(self, request: Request) -> Response:
        """Take the next samples to label or review. Nobody else gets them for five minutes."""
        given = validated(WishSerializer, request)
        visit, source, release = given.pop("visit"), given.pop("source"), given.pop("release")
        keep = {one["id"]: one["as_of"] for one in given.pop("keep", [])}
        wish = Wish(named(given.pop("dataset")), user_of(request), **given)
        return Response(queue.take(visit, source, wish, release, keep))

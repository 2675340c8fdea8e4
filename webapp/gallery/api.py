from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request

from webapp.accounts.models import Role
from webapp.gallery import exports
from webapp.samples import datasets


class ExportSerializer(serializers.Serializer):
    dataset = serializers.CharField()
    kind = serializers.ChoiceField(list(exports.FORMATS), default="csv")


class ExportViewSet(viewsets.ViewSet):
    read_role = Role.METEOROLOGIST

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """`kind` decides, so an Accept header such as text/csv is no reason to refuse."""
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(parameters=[ExportSerializer], responses={(200, "application/octet-stream"): bytes})
    def list(self, request: Request) -> StreamingHttpResponse:
        """Download a dataset's labels. Every filter of `samples/` works here too."""
        asked = ExportSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        dataset, kind = (
            datasets.named(asked.validated_data["dataset"]),
            exports.FORMATS[asked.validated_data["kind"]],
        )
        return StreamingHttpResponse(
            kind.write(dataset, exports.chosen(dataset, request.query_params)),
            content_type=kind.content_type,
            headers={
                "Content-Disposition": str(content_disposition_header(True, dataset.name + kind.extension))
            },
        )

import io
from contextlib import suppress
from datetime import datetime
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.http import FileResponse
from rest_framework import exceptions, views
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import DateTimeField, IntegerField, Serializer

from webapp.core.refusals import reason_for


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    if reason := reason_for(error):
        error = exceptions.ParseError(reason)
    elif isinstance(error, TooManyFilesSent):
        error = exceptions.ParseError(
            f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at a time."
        )
    return views.exception_handler(error, context)


def validated(serializer_class: type[Serializer], request: Request) -> dict[str, Any]:
    serializer = serializer_class(
        data=request.query_params if request.method in SAFE_METHODS else request.data
    )
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class InstantField(DateTimeField):
    """Taking a time without a zone for UTC would silently misplace it."""

    def to_internal_value(self, value: Any) -> Any:
        with suppress(ValueError, TypeError):
            if datetime.fromisoformat(value).tzinfo:
                return super().to_internal_value(value)
        raise exceptions.ValidationError("Give the time with its zone, as in 2024-05-01T13:20:05Z.")


def jpeg_response(content: bytes | IO[bytes]) -> FileResponse:
    # Varying by cookie keeps one user's cached pictures from the next.
    headers = {"Cache-Control": "private, max-age=86400", "Vary": "Cookie, Authorization"}
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    return FileResponse(file, content_type="image/jpeg", headers=headers)


class IdField(IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=2**63 - 1, **options)

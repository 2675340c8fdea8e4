"""Input that cannot be read or stored gets a 400, and the same one on SQLite and PostgreSQL."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import DataError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from rest_framework import parsers

from ml.errors import InputError
from webapp.core.outages import warn_rarely

NUL = "Text must not hold a NUL character."
REASONS = {
    OverflowError: "A number or a date is out of range.",
    UnicodeEncodeError: "Some text is not valid Unicode.",
    DataError: "A value is too long or too large to store.",
    TooManyFieldsSent: "The request has too many fields. Send a long list as JSON.",
    RequestDataTooBig: "The request is too large. Send less at a time.",
}


def reason_for(error: Exception) -> str:
    """Empty if the fault is not the sender's."""
    if isinstance(error, InputError):
        return str(error)
    if reason := REASONS.get(type(error), ""):
        # A fault of ours can look the same.
        warn_rarely(f"A request was refused. {reason}")
    return reason


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError:
            raise InputError("The JSON is nested too deeply.") from None


class RefusalMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return _refusal(request, NUL)
        with connection.execute_wrapper(_check_values):
            return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _refusal(request, reason) if (reason := reason_for(error)) else None


def _check_values(execute: Callable[..., Any], sql: str, values: Any, many: bool, context: Any) -> Any:
    """Only PostgreSQL refuses a NUL, and only SQLite a search for a number beyond 64 bits."""
    for value in () if many else values or ():
        if isinstance(value, str) and "\0" in value:
            raise InputError(NUL)
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise OverflowError
    return execute(sql, values, many, context)


def _refusal(request: HttpRequest, reason: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": reason}, status=400)
    return render(request, "400.html", {"reason": reason}, status=400)

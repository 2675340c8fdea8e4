"""Faults of the machine, and not of the product or its input: what to call them, and how to sit them out."""

import logging
import mmap
import shutil
import sys
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core.signals import got_request_exception
from django.db import InterfaceError, OperationalError
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)

DATABASE_ERRORS = (OperationalError, InterfaceError)
DISK_FULL = "The disk is full. Make room on it, and try again."
OUT_OF_MEMORY = "The machine ran out of memory. Try a smaller model, preset or input, or a larger machine."
DATABASE_AWAY = "The database is busy or cannot be reached. Try again in a moment."

# The libraries that write and allocate have an error class each, and agree only on words.
DISK_WORDS = ("no space left", "disk is full", "quota exceeded")
MEMORY_WORDS = ("out of memory", "allocate memory", "bad_alloc", "failed to allocate")
# Some say nothing but that a write failed, or that they could not create something.
NO_ROOM_BYTES, NO_MEMORY_BYTES = 2**20, 2**26


def cause_of(error: BaseException | None) -> str:
    """In words for users, or nothing if the machine is not at fault."""
    if error is None:
        return ""
    # A message may quote a file's name, which is the user's text.
    words = (error.strerror if isinstance(error, OSError) and error.strerror else str(error)).lower()
    if isinstance(error, MemoryError) or any(one in words for one in MEMORY_WORDS):
        return OUT_OF_MEMORY
    if any(one in words for one in DISK_WORDS) or shutil.disk_usage(settings.MEDIA_ROOT).free < NO_ROOM_BYTES:
        return DISK_FULL
    if isinstance(error, DATABASE_ERRORS):
        return DATABASE_AWAY
    return cause_of(error.__cause__ or error.__context__) or ("" if _has_memory() else OUT_OF_MEMORY)


def _has_memory() -> bool:
    try:
        mmap.mmap(-1, NO_MEMORY_BYTES, mmap.MAP_PRIVATE).close()
    except OSError:
        return False
    return True


def patiently(action: Callable[[], Any], seconds: float) -> Any:
    """Try again while the database is away or full, for so long."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return action()
        except DATABASE_ERRORS:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def warn_rarely(text: str) -> None:
    """For a fault that is met again every second."""
    _warn_once(text, time.monotonic() // 60)


@lru_cache
def _warn_once(text: str, minute: float) -> None:
    logger.warning("%s", text)


@receiver(got_request_exception)
def _note_cause(request: HttpRequest | None, **others: Any) -> None:
    """A middleware's own hook misses the errors of other middleware, such as reading the session."""
    if request is not None:
        request.META["skysift.outage"] = cause_of(sys.exception())


class OutageMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if not (cause := request.META.get("skysift.outage")):
            return response
        headers = {"Retry-After": "5", "Cache-Control": "no-store"}
        if request.get_preferred_type(["application/json", "text/html"]) == "text/html":
            return HttpResponse(render_to_string("503.html", {"cause": cause}), status=503, headers=headers)
        return JsonResponse({"detail": cause}, status=503, headers=headers)

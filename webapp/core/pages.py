"""Small helpers for page views."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest

from ml.errors import InputError


def page_of(request: HttpRequest, rows: Any, size: int = 48) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


@contextmanager
def errors_into(form: BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form that asked."""
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))


def id_in(request: HttpRequest, name: str) -> int | None:
    """A number in the address, if it could be an id."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 16 else None

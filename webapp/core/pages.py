"""Small helpers for page views."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme

from ml.errors import InputError


def page_of(request: HttpRequest, rows: Any, size: int = 48, count: int | None = None) -> Page:
    """Give the `count` of the rows if it is known already."""
    paginator = Paginator(rows, size)
    if count is not None:
        paginator.count = count
    return paginator.get_page(request.GET.get("page"))


@contextmanager
def errors_into(form: BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form that asked."""
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))


def back(request: HttpRequest) -> HttpResponse:
    """To the page that a form was sent from."""
    address = request.headers.get("Referer", "")
    return HttpResponseRedirect(
        address if url_has_allowed_host_and_scheme(address, request.get_host()) else "/"
    )


def id_in(request: HttpRequest, name: str) -> int | None:
    """A number in the address, if it could be an id."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 16 else None

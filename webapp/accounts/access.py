"""Who may open which page. A page that names no role is for admins."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh
from rest_framework.request import Request
from rest_framework.views import APIView

from webapp.accounts.models import Role, User
from webapp.accounts.permissions import named_role


def requires[View: Callable[..., Any]](role: Role | None) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.required_role = role  # type: ignore[attr-defined]
        return view

    return mark


public = requires(None)


def user_of(request: HttpRequest | Request) -> User:
    assert isinstance(request.user, User), "Only public views are reached without signing in."
    return request.user


def role_to_write(view: Any) -> Role | None:
    """For a page or an API view, as the URL resolver gives it."""
    if _is_api(view):
        return named_role(view.cls(**view.initkwargs), "write_role")
    return named_role(view, "required_role")


def _is_api(view: Any) -> bool:
    return issubclass(getattr(view, "cls", object), APIView)


class RoleMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponse | None:
        # API views also accept tokens, so HasRole decides for them.
        if _is_api(view) or (role := named_role(view, "required_role")) is None:
            return None
        if not request.user.is_authenticated:
            if "HX-Request" in request.headers:
                return HttpResponseClientRefresh()
            return redirect_to_login(request.get_full_path(), settings.LOGIN_URL)
        if not user_of(request).has_role(role):
            raise PermissionDenied
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # Or the back button would show pages to the next person at the desk.
        if "Cache-Control" not in response:
            add_never_cache_headers(response)
        return response

"""Which requests go into the trail. It follows from a view's role, so no view has to ask."""

from collections.abc import Callable
from typing import Any

from axes.signals import user_locked_out
from django.conf import settings
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.urls import ResolverMatch
from django.utils import timezone
from rest_framework.permissions import SAFE_METHODS

from webapp.accounts.access import role_to_write
from webapp.accounts.lockouts import account_tried, address_locked
from webapp.accounts.models import Role, User
from webapp.audit.models import Entry
from webapp.audit.recorder import Recorder
from webapp.audit.rows import identity, rows_of, watched
from webapp.core.names import printable

# Instruments send these every few seconds, and would bury all else.
PUSHES = ("camera-frames", "camera-readings", "station-readings")


class AuditMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method in SAFE_METHODS:
            return self.get_response(request)
        # Asked late, since the API learns who holds a token only inside the view.
        recorder = Recorder(lambda: _origin(request) if _is_audited(request) else None)
        with recorder.watching():
            response = self.get_response(request)
        route = request.resolver_match
        is_for_admins = route and role_to_write(route.func) == Role.ADMIN
        if route and is_for_admins and recorder.origin() and not recorder.has_written():
            if response.status_code >= 400:
                recorder.write(action=Entry.Action.REFUSED, **_object_of(route))
            elif route.url_name not in PUSHES:
                recorder.write(action=Entry.Action.REQUESTED, **_object_of(route))
        return response


def _is_audited(request: HttpRequest) -> bool:
    """All that an admin does, what anyone does to their own account, and what anyone may delete."""
    route, user = request.resolver_match, request.user
    role = role_to_write(route.func) if route else None
    if not route or not role or not isinstance(user, User) or not user.has_role(role):
        return False
    deletes = request.method == "DELETE" or str(route.url_name).startswith("delete-")
    return user.is_admin or deletes or route.func.__module__ == "webapp.accounts.views"


def _origin(request: HttpRequest) -> dict[str, str]:
    # A query or a body may hold a secret, so neither is kept.
    return {
        "user": request.user.get_username(),
        "address": request.META.get("REMOTE_ADDR", ""),
        "request": printable(f"{request.method} {request.path}")[:500],
    }


def _object_of(route: ResolverMatch) -> dict[str, Any]:
    """A route is named after what it acts on, as in `test-channel`."""
    pk, words = str(route.kwargs.get("pk")), str(route.url_name).split("-")
    for model in watched():
        if model._meta.model_name in words and pk.isdecimal() and len(pk) < 16:
            return identity(model, int(pk), rows_of(model, pk=pk).get(int(pk), {}))
    return {}


@receiver(user_locked_out)
def _note_lockout(request: Any, **details: Any) -> None:
    # Attempts during the lock are not counted, and would flood the trail.
    if request.axes_failures_since_start:
        user = account_tried(request.axes_credentials)
        # An unknown name may be a password in the wrong box.
        name, pk = (user.username, user.pk) if user else ("(no such account)", None)
        Entry.objects.create(
            **_origin(request), action=Entry.Action.LOCKED, kind="user", object_id=pk, name=name
        )


@receiver(address_locked)
def _note_address_lockout(request: Any, **details: Any) -> None:
    lock = {"action": Entry.Action.LOCKED, "kind": "address", "name": request.axes_ip_address}
    # Each failure that expires lets one more in, which locks it again.
    if not Entry.objects.filter(**lock, time__gt=timezone.now() - settings.AXES_COOLOFF_TIME).exists():
        Entry.objects.create(**_origin(request), **lock)

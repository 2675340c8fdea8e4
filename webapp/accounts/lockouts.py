"""What django-axes needs to lock a name at an address, or a whole address, after too many wrong passwords."""

import math
from datetime import datetime
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.conf import settings
from django.dispatch import Signal
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from webapp.accounts.known_browsers import is_known
from webapp.accounts.models import User

# Wrong passwords for any names, within the time that a lock lasts.
ADDRESS_LIMIT = 100
NO_ADDRESS = "0.0.0.0"

address_locked = Signal()


def account_tried(credentials: dict[str, Any]) -> User | None:
    return User.objects.filter(username=credentials["username"]).first()


def counted_as(request: HttpRequest, credentials: dict[str, Any]) -> str:
    """A digest, since people type passwords where the name goes.

    It covers the stored password too, so a new one lifts the lock, whoever sets it.
    """
    user = account_tried(credentials)
    tried = f"{credentials['username']} {user and user.password}"
    return salted_hmac(__name__, tried, algorithm="sha256").hexdigest()


def counted_at(request: HttpRequest) -> str:
    """Behind a proxy, waitress has put the browser's address here."""
    try:
        return counted_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return NO_ADDRESS


def counted_address(text: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    address = ip_address(text)
    if isinstance(address, IPv6Address) and not address.is_loopback:
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False).network_address)
    return str(address)


class Handler(AxesDatabaseHandler):
    """Everyone may share one address, as through a tunnel, so its lock spares browsers that are known."""

    def is_locked(self, request: HttpRequest, credentials: Any = None) -> bool:
        if _address_opens_at(request) and not is_known(request, account_tried(credentials)):
            return True
        return bool(super().is_locked(request, credentials))

    def user_login_failed(self, sender: Any, credentials: Any, request: Any = None, **details: Any) -> None:
        super().user_login_failed(sender, credentials, request, **details)
        # Axes sets this only for a try that it has counted.
        if request and request.axes_failures_since_start and _address_opens_at(request):
            address_locked.send(sender, request=request)


def locked_page(request: HttpRequest, response: HttpResponse, credentials: dict[str, Any]) -> HttpResponse:
    name_opens_at = _opens_at(request, settings.AXES_FAILURE_LIMIT, username=counted_as(request, credentials))
    now = timezone.now()
    opens_at = name_opens_at or _address_opens_at(request) or now
    seconds = max(math.ceil((opens_at - now).total_seconds()), 1)
    context = {"limit": name_opens_at and settings.AXES_FAILURE_LIMIT, "minutes": math.ceil(seconds / 60)}
    page = render(request, "accounts/locked.html", context, status=429)
    page["Retry-After"] = seconds
    return page


def _address_opens_at(request: HttpRequest) -> datetime | None:
    return _opens_at(request, ADDRESS_LIMIT)


def _opens_at(request: HttpRequest, limit: int, **which: str) -> datetime | None:
    """When the failures from its address will be fewer than `limit`. None if they are."""
    since = timezone.now() - settings.AXES_COOLOFF_TIME
    recent = AccessAttempt.objects.filter(ip_address=counted_at(request), attempt_time__gte=since, **which)
    for time, failures in recent.order_by("-attempt_time").values_list(
        "attempt_time", "failures_since_start"
    ):
        if (limit := limit - failures) <= 0:
            return time + settings.AXES_COOLOFF_TIME
    return None

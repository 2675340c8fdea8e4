"""What django-axes needs to lock a name at an address after too many wrong passwords."""

import math
from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from webapp.accounts.models import User


def account_tried(credentials: dict[str, Any]) -> User | None:
    return User.objects.filter(username=credentials["username"]).first()


def counted_as(request: HttpRequest, credentials: dict[str, Any]) -> str:
    """A digest, since people type passwords where the name goes.

    It covers the stored password too, so a new one lifts the lock, whoever sets it.
    """
    user = account_tried(credentials)
    return salted_hmac(__name__, f"{credentials['username']} {user and user.password}").hexdigest()


def locked_page(request: HttpRequest, response: HttpResponse, credentials: dict[str, Any]) -> HttpResponse:
    now = timezone.now()
    failures = AccessAttempt.objects.filter(
        username=counted_as(request, credentials), ip_address=request.META["REMOTE_ADDR"]
    )
    last = max((one.attempt_time for one in failures), default=now)
    seconds = max(math.ceil((last + settings.AXES_COOLOFF_TIME - now).total_seconds()), 1)
    context = {"limit": settings.AXES_FAILURE_LIMIT, "minutes": math.ceil(seconds / 60)}
    page = render(request, "accounts/locked.html", context, status=429)
    page["Retry-After"] = seconds
    return page

"""A signed cookie that shows that someone has signed in with this browser before. It opens nothing."""

from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from webapp.accounts.models import User

KNOWN_FOR = timedelta(days=365)


def remember(response: HttpResponse, user: User) -> None:
    response.set_signed_cookie(
        _cookie_name(user),
        "yes",
        max_age=KNOWN_FOR,
        path="/accounts/",
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def is_known(request: HttpRequest, user: User | None) -> bool:
    return bool(user and request.get_signed_cookie(_cookie_name(user), "", max_age=KNOWN_FOR))


def _cookie_name(user: User) -> str:
    """One for each person at a shared desk. The signature covers the name."""
    return f"{settings.SESSION_COOKIE_NAME}_known_{user.pk}"

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from webapp.accounts.models import Token, User


def offered_digest(request: Request) -> str:
    """Of the token that a request carries, or nothing."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return Token.digest_of(secret.strip()) if scheme.lower() in ("bearer", "token") else ""


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        if not (digest := offered_digest(request)):
            return None
        usable = Token.objects.select_related("user").filter(user__is_active=True)
        token = usable.filter(digest=digest).first()
        if token is None:
            raise AuthenticationFailed("The token is unknown or has been revoked.")
        token.note_use()
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}

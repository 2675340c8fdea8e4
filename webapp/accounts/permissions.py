from typing import Any

from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from webapp.accounts.models import Role, User


class HasRole(BasePermission):
    """API views name a `read_role` and a `write_role`. One that is left out is admin."""

    message = "Your role does not allow this."

    def has_permission(self, request: Request, view: Any) -> bool:
        role = getattr(view, "read_role" if request.method in SAFE_METHODS else "write_role", Role.ADMIN)
        return isinstance(request.user, User) and request.user.has_role(role)

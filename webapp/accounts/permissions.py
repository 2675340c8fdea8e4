from typing import Any

from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from webapp.accounts.models import Role, User


def named_role(view: Any, name: str) -> Any:
    """A view that names none is for admins."""
    return getattr(view, name, Role.ADMIN)


class HasRole(BasePermission):
    """API views name a `read_role` and a `write_role`."""

    message = "Your role does not allow this."

    def has_permission(self, request: Request, view: Any) -> bool:
        role = named_role(view, "read_role" if request.method in SAFE_METHODS else "write_role")
        return isinstance(request.user, User) and request.user.has_role(role)

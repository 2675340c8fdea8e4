"""Making and changing accounts."""

import secrets

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from ml.errors import InputError
from webapp.accounts.models import Role, User

FIRST_ADMIN = "admin"


@transaction.atomic
def save_user(user: User, password: str = "") -> User:
    """An empty `password` keeps the present one."""
    if password or not user.pk:
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise InputError(" ".join(error.messages)) from None
        user.set_password(password)
    user.save()
    if not User.objects.filter(role=Role.ADMIN, is_active=True).exists():
        raise InputError("This is the only active admin. Make someone else an admin first.")
    return user


def create_first_admin(renew: bool) -> str | None:
    """Give the generated password of a new first admin, or None if there are accounts already.

    With `renew`, an existing first admin gets a new password.
    """
    if User.objects.exists() and not renew:
        return None
    password = secrets.token_hex(8)
    fields = {"role": Role.ADMIN, "is_active": True, "password": make_password(password)}
    User.objects.update_or_create(username=FIRST_ADMIN, defaults=fields)
    return password

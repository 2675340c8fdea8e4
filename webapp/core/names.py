"""The names people give to datasets, stations and sites."""

from django.core.exceptions import ValidationError

from ml.errors import InputError

MAX_NAME_LENGTH = 100


def validate_name(name: str) -> None:
    """A name must survive as one part of an address."""
    if not name.strip(". ") or len(name) > MAX_NAME_LENGTH or "/" in name or not name.isprintable():
        raise ValidationError(
            f"A name needs 1 to {MAX_NAME_LENGTH} characters on one line, without a slash, and not only dots."
        )


def clean_name(name: str) -> str:
    try:
        validate_name(name.strip())
    except ValidationError as error:
        raise InputError(f"{name!r} cannot be used. {error.message}") from None
    return name.strip()


def printable(path: str) -> str:
    """A file name fit to store and show: old archives hold names that are not valid Unicode."""
    return "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in path)

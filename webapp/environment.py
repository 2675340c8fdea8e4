"""Refusing a mistyped SKYSIFT_ variable before anything is built on it."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

from webapp.core import data_folder

SWITCHES = ("SKYSIFT_DEBUG", "SKYSIFT_DEMO", "SKYSIFT_PROBE")
OFF = ("false", "off", "n", "no", "0")
FOLDERS = ("SKYSIFT_DATA_DIR", "SKYSIFT_WEIGHTS_DIR")
ENCODE = "Write @, / and # in a password as %40, %2F and %23."


def check() -> None:
    """No message repeats an address, which may hold a password."""
    for name in SWITCHES:
        if (value := os.environ.get(name)) and value.strip().lower() not in (*Env.BOOLEAN_TRUE_STRINGS, *OFF):
            raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    for name in FOLDERS:
        try:
            Path(os.environ.get(name, "")).expanduser()
        except RuntimeError:
            raise ImproperlyConfigured(f"{name} begins with a home folder that does not exist.") from None
    if data_folder.is_demo():
        return
    _check_address("SKYSIFT_PUBLIC_URL", ("http", "https"), "https://skysift.example.org.")
    _check_address("SKYSIFT_BROKER_URL", ("redis", "rediss"), f"redis://:PASSWORD@HOST/0. {ENCODE}")
    _check_address(
        "SKYSIFT_DATABASE_URL", ("postgresql", "postgres"), f"postgresql://USER:PASSWORD@HOST/NAME. {ENCODE}"
    )


def _check_address(name: str, schemes: tuple[str, ...], example: str) -> None:
    if (address := os.environ.get(name)) and not _is_well_formed(address, schemes):
        raise ImproperlyConfigured(f"{name} must look like {example}")


def _is_well_formed(address: str, schemes: tuple[str, ...]) -> bool:
    try:
        parts = urlsplit(address)
        # Reading the port checks it. Without a host, PostgreSQL is reached through its local socket.
        _, place = parts.port, parts.path.strip("/") if "postgres" in schemes else parts.hostname
    except ValueError:
        return False
    # An @ after the host means that the password has cut the address short.
    return parts.scheme in schemes and bool(place) and "@" not in parts.path + parts.fragment

"""Handing a command to Django, on a data folder that is ready."""

import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import DatabaseError

from ml.errors import InputError
from webapp import environment
from webapp.core import data_folder

# skysift's own commands prepare the database themselves.
DJANGO_COMMANDS_THAT_NEED_TABLES = {
    "createsuperuser",
    "changepassword",
    "shell",
    "axes_reset",
    "axes_reset_ip",
}


def run(command: str, options: list[str]) -> None:
    try:
        _run(command, options)
    except (ImproperlyConfigured, InputError, DatabaseError) as error:
        if "--traceback" in options:
            raise
        sys.exit(_in_one_line(error))


def _run(command: str, options: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    # The folder decides the settings, so it must be chosen before Django reads its arguments.
    if command == "serve" and "--demo" in options:
        os.environ["SKYSIFT_DEMO"] = "true"
    environment.check()
    try:
        data_folder.create()
    except OSError as error:
        sys.exit(f"The data folder {error.filename} cannot be used: {error.strerror}. Set SKYSIFT_DATA_DIR.")
    if command in DJANGO_COMMANDS_THAT_NEED_TABLES:
        django.setup()
        data_folder.migrate()
    execute_from_command_line(sys.argv)


def _in_one_line(error: Exception) -> str:
    cause = str(error).partition("\n")[0].rstrip(".")
    if not isinstance(error, DatabaseError):
        return f"{cause}."
    place = "of SKYSIFT_DATABASE_URL" if data_folder.database_url() else f"in {data_folder.location()}"
    return f"The database {place} cannot be used: {cause}."

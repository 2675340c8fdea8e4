"""The entrance behind both `python manage.py` and `skysift`."""

import os
import sys
from io import TextIOWrapper
from typing import cast

import django
from django.core.management import execute_from_command_line

from webapp.core import data_folder

# skysift's own commands prepare the database themselves.
DJANGO_COMMANDS_THAT_NEED_TABLES = {"createsuperuser", "changepassword", "shell"}


def main() -> None:
    # A file's name must not crash a report in a terminal that cannot show it.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    command, *options = sys.argv[1:] or [""]
    # The folder decides the settings, so it must be chosen before Django reads its arguments.
    if command == "serve" and "--demo" in options:
        os.environ["SKYSIFT_DEMO"] = "true"
    try:
        data_folder.create()
    except OSError as error:
        sys.exit(f"The data folder {error.filename} cannot be used: {error.strerror}. Set SKYSIFT_DATA_DIR.")
    if command in DJANGO_COMMANDS_THAT_NEED_TABLES:
        django.setup()
        data_folder.migrate()
    execute_from_command_line(sys.argv)

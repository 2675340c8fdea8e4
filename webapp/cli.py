"""The entrance behind both `python manage.py` and `skysift`."""

import sys
from io import TextIOWrapper
from typing import cast

from webapp import release, usage


def main() -> None:
    # A file's name must not crash a report in a terminal that cannot show it.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    command, *options = sys.argv[1:] or ["help"]
    if command in ("--version", "version"):
        print(f"skysift {release.version()}")
    elif command in ("--help", "-h") or (command == "help" and not options):
        print(usage.overview())
    else:
        # Imported late, so that --help does not wait for Django.
        from webapp import dispatch

        dispatch.run(command, options)

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from webapp.core import commands
from webapp.safekeeping.restoring import restore


class Command(commands.ReportingCommand):
    help = "Bring a backup into an empty install, on either database."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", type=Path, help="A file that the backup command wrote.")

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        with commands.progress_bar() as progress:
            return restore(options["path"], progress)

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        yield from result["changed"]
        made = result["created_at"][:16].replace("T", " ")
        yield f"Restored {result['rows']:,} rows and {result['files']:,} files, as they were at {made} UTC."

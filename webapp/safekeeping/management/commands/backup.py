from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from webapp.core import commands
from webapp.safekeeping.backing_up import back_up
from webapp.safekeeping.management import faults


class Command(commands.ReportingCommand):
    help = "Save the database, pictures, scenes and models in one file. The server may be running."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "path", type=Path, help="A new file, or a folder in which it is named by the time."
        )

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        with commands.progress_bar() as progress:
            result = back_up(options["path"], progress)
        self.failure = faults.failure(
            result, "The backup holds all else. Keep your earlier backups, and run check_files."
        )
        return result

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        yield from faults.listed(result)
        yield f"Saved {result['rows']:,} rows and {result['files']:,} files in {result['path']}."
        yield f"It takes {result['bytes'] / 1e6:,.1f} MB. Keep it private: it holds passwords."

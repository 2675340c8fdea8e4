from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from webapp.core import commands
from webapp.importing.weather import import_weather


class Command(commands.ReportingCommand):
    help = "Import a station log in CSV, and give each of the station's pictures its nearest reading."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)
        parser.add_argument("--station", required=True, help="Created if need be.")
        parser.add_argument(
            "--timezone", default="", help="For times that state no zone. Default: the station's."
        )
        parser.add_argument("--dry-run", action="store_true", help="Read the log, but store nothing.")

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        with options["file"].open("rb") as file, commands.progress_bar() as progress:
            report = import_weather(
                file, file.name, options["station"], options["timezone"], options["dry_run"], progress
            )
        for reading in report.readings:
            reading["time_utc"] = reading["time_utc"].isoformat().replace("+00:00", "Z")
        return vars(report) | {"dry_run": options["dry_run"]}

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        times = [reading["time_utc"] for reading in result["readings"]]
        yield f"Read {len(times):,} readings, from {min(times)} to {max(times)}."
        stored = "Added {added:,} and changed {changed:,}. {images_with_weather:,} pictures have weather."
        yield "Nothing was stored." if result["dry_run"] else stored.format(**result)
        yield from ("Line {line}: {reason}".format(**one) for one in result["rejected"])
        yield from result["notes"]

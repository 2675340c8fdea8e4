from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from webapp.core import commands
from webapp.core.json_output import LongList
from webapp.weather.logs.mapping import Mapping

REPORTED = ("read", "added", "changed", "images_with_weather", "rejected", "notes", "mapping")
MAX_PRINTED = 100


class Command(commands.ReportingCommand):
    help = "Import a station log, and give each of the station's pictures its nearest reading."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)
        parser.add_argument("--station", required=True, help="Created if need be.")
        parser.add_argument(
            "--timezone", default="", help="For times that state no zone. Default: the station's."
        )
        parser.add_argument(
            "--mapping", metavar="JSON", help="Columns, units and more, as JSON or its file. It is saved."
        )
        parser.add_argument("--dry-run", action="store_true", help="Read the log, but store nothing.")

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        # Imported late, so that --help does not wait for pandas.
        from webapp.importing.weather import import_weather
        from webapp.weather.logs.records import json_records, span

        given = {name: options[name] for name in ("station", "timezone", "dry_run")}
        mapping = Mapping.from_option(options["mapping"])
        with options["file"].open("rb") as file, commands.progress_bar() as progress:
            report = import_weather(file, file.name, **given, progress=progress, mapping=mapping)
        first, last = span(report.log.table)
        return {
            "readings": LongList(json_records(report.log.table)),
            **{name: getattr(report, name) for name in REPORTED},
            "first": first,
            "last": last,
            "batch": report.batch and str(report.batch),
            "dry_run": options["dry_run"],
        }

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        yield "Read {read:,} readings, from {first} to {last}.".format(**result)
        stored = "Added {added:,} and changed {changed:,}. {images_with_weather:,} pictures have weather."
        yield "Nothing was stored." if result["dry_run"] else stored.format(**result)
        yield from ("Line {line}: {reason}".format(**one) for one in result["rejected"][:MAX_PRINTED])
        if len(result["rejected"]) > MAX_PRINTED:
            yield "More lines have a problem. --json lists them."
        yield from result["notes"]
        if result["batch"]:
            yield f"To undo it, run: undo_weather {result['batch']}"

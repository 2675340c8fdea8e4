from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser

from webapp.core import commands
from webapp.samples.station_data import undo_import


class Command(commands.ReportingCommand):
    help = "Undo an import of weather, and put back the values that it replaced."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("batch", type=UUID, help="As import_weather printed it.")

    def run(self, options: dict[str, Any]) -> dict[str, int]:
        return {"undone": undo_import(options["batch"])}

    def describe(self, result: dict[str, int]) -> Iterator[str]:
        yield f"Readings removed or put back: {result['undone']:,}."

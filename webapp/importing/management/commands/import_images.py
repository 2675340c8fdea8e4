from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import pluralize

from ml.errors import InputError
from ml.tasks import TASKS
from webapp.core import commands
from webapp.importing.images import Destination, import_folder
from webapp.importing.weather_tables import MATCHED


class Command(commands.ReportingCommand):
    help = (
        "Import a folder of pictures. Class folders become labels, and train and test folders fix the split."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", type=Path, help="A folder, or one picture.")
        parser.add_argument("--dataset", required=True, help="Created if need be.")
        parser.add_argument("--task", required=True, choices=TASKS)
        parser.add_argument(
            "--station", default="", help="Whose weather the pictures get. Created if need be."
        )
        parser.add_argument("--timezone", default="", help="The camera's zone. Default: the station's.")

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        to = Destination(options["dataset"], options["task"], options["station"], options["timezone"])
        with commands.progress_bar() as progress:
            report = import_folder(options["path"], to, progress)
        if not (report.imported or report.duplicates or report.notes[MATCHED]):
            self.failure = InputError(f"No picture in {options['path']} could be imported.")
        return vars(report)

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        counts = "Pictures imported: {imported:,}. Labels: {labelled:,}. Duplicates: {duplicates:,}."
        yield counts.format(**result)
        yield from ("Refused {path}: {reason}".format(**one) for one in result["rejected"])
        yield from (f"{count:,} file{pluralize(count)}: {note}" for note, count in result["notes"].items())

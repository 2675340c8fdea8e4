from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import pluralize

from ml.errors import InputError
from ml.tasks import TASKS
from webapp.core import commands
from webapp.core.csv_files import as_text, csv_bytes, heading_row
from webapp.importing.images import FILE_FACTS, Destination, Witness, import_folder, unwatched
from webapp.importing.weather_tables import MATCHED

SETTINGS = ("dataset", "task", "station", "timezone", "time_pattern", "seconds_apart")


class Command(commands.ReportingCommand):
    help = (
        "Import a folder of pictures. Class folders become labels, and train and test folders fix the split."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", type=Path, help="A folder, a zip, a video, or one picture.")
        parser.add_argument("--dataset", required=True, help="Created if need be.")
        parser.add_argument("--task", required=True, choices=TASKS)
        parser.add_argument(
            "--station", default="", help="Whose weather the pictures get. Created if need be."
        )
        parser.add_argument("--timezone", default="", help="The camera's zone. Default: the station's.")
        parser.add_argument("--time-pattern", default="", help="Of the paths, such as %%d.%%m.%%Y_%%H-%%M.")
        parser.add_argument(
            "--seconds-apart",
            type=float,
            default=Destination.seconds_apart,
            help="Of a video's frames. Default: 10.",
        )
        parser.add_argument(
            "--report", type=Path, metavar="FILE", help="Write a new CSV file with a row for each file."
        )

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        to = Destination(**{name: options[name] for name in SETTINGS})
        with commands.progress_bar() as progress, _reporting(options["report"]) as witness:
            report = import_folder(options["path"], to, progress, witness)
        if not (report.imported or report.duplicates or report.notes[MATCHED]):
            self.failure = InputError(f"No picture in {options['path']} could be imported.")
        return vars(report)

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        counts = "Pictures imported: {imported:,}. Labels: {labelled:,}. Duplicates: {duplicates:,}."
        yield counts.format(**result)
        yield from ("Refused {path}: {reason}".format(**one) for one in result["rejected"])
        yield from (f"{count:,} file{pluralize(count)}: {note}" for note, count in result["notes"].items())


@contextmanager
def _reporting(path: Path | None) -> Iterator[Witness]:
    if path is None:
        yield unwatched
        return
    with path.open("xb") as file:
        file.write(heading_row(FILE_FACTS))
        yield lambda facts: file.write(csv_bytes([map(as_text, facts.values())]))

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ml.errors import InputError
from webapp.core import commands
from webapp.importing.labels import import_labels
from webapp.samples import datasets


class Command(commands.ReportingCommand):
    help = "Import labels for a dataset's pictures from CSV or from an export of Label Studio."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)
        parser.add_argument("--dataset", required=True, help="It must hold the pictures already.")
        parser.add_argument(
            "--replace",
            action="store_true",
            help="Replace labels that differ, instead of sending them to review.",
        )

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        path, dataset = options["file"], datasets.named(options["dataset"])
        with path.open("rb") as file, commands.progress_bar() as progress:
            report = import_labels(file, path.name, dataset, replace=options["replace"], progress=progress)
        if not report.batch and not report.unchanged:
            self.failure = InputError(f"No label in {path} could be imported.")
        return vars(report) | {"batch": report.batch and str(report.batch)}

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        if result["column"]:
            yield f"Labels were read from the column {result['column']!r}."
        yield (
            "Pictures labelled: {labelled:,}. Set aside: {set_aside:,}. Sent to review: {disputed:,}. "
            "Unchanged: {unchanged:,}. Without a label in the file: {without_label:,}."
        ).format(**result)
        yield from ("{place}, {picture}: {reason}".format(**one) for one in result["rejected"])

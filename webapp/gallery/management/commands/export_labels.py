from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.http import QueryDict

from ml.errors import InputError
from ml.progress import Step
from webapp.core import commands
from webapp.gallery import exports
from webapp.samples import datasets
from webapp.samples.filters import SampleFilter
from webapp.samples.models import Status
from webapp.weather.variables import VARIABLES

FILTER_NAMES = [
    name + suffix
    for name in SampleFilter.base_filters
    for suffix in (("_min", "_max") if name in VARIABLES else ("",))
]
BY_EXTENSION = {one.extension: one for one in exports.FORMATS.values()}


class Command(commands.ReportingCommand):
    help = "Write a dataset's labels as CSV, as class folders in a zip, or as JSON for Label Studio."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path, help="A new file. Its extension chooses: .csv, .zip or .json.")
        parser.add_argument("--dataset", required=True)
        parser.add_argument(
            "--filter", default="", help="The filters of the API's samples: label=cirrus&station=Roof"
        )

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        path, dataset = options["file"], datasets.named(options["dataset"])
        if not (kind := BY_EXTENSION.get(path.suffix.lower())):
            raise InputError(f"The file's name must end in one of: {', '.join(BY_EXTENSION)}.")
        query = QueryDict(options["filter"])
        if unknown := [key for key in query if key not in FILTER_NAMES]:
            raise InputError(f"There is no filter {unknown[0]!r}. Filters: {', '.join(FILTER_NAMES)}.")
        samples = exports.chosen(dataset, query)
        count = (samples.filter(status=Status.LABELLED) if kind.extension == ".zip" else samples).count()
        with path.open("xb") as file, commands.progress_bar() as progress:
            try:
                for done, part in enumerate(kind.write(dataset, samples)):
                    file.write(part)
                    progress(Step(done * kind.rows_per_part / max(count, 1), "Writing"))
            except BaseException:
                # Half an export would pass for a whole one.
                path.unlink()
                raise
        return {"file": str(path), "images": count}

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        yield "Wrote the labels of {images:,} images to {file}.".format(**result)

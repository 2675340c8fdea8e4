from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from ml.studies.tables import PAPERS
from webapp.core import commands
from webapp.jobs.runner import run_here
from webapp.training.management.training_command import TrainingCommand
from webapp.training.models import Study
from webapp.training.runs import draft_study
from webapp.training.study_tables import caveats, text_tables


class Command(TrainingCommand):
    help = "Train every row of a paper's tables on a dataset, and show the scores beside the paper's."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--paper", choices=PAPERS, default="", help="Default: that of the dataset's task."
        )
        keys = ", ".join(table.key for paper in PAPERS.values() for table in paper.tables)
        parser.add_argument(
            "--only", nargs="+", default=[], metavar="NAME", help=f"Titles of rows, or tables: {keys}."
        )

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        job = draft_study(**self.shared(options), paper=options["paper"], only=options["only"])
        with commands.progress_bar() as progress:
            study = Study.objects.get(pk=run_here(job, progress).result["study"])
        about = {"study": study.pk, "paper": study.paper, "page": study.get_absolute_url()}
        return about | study.results | self.split_report(study.snapshot)

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        study = Study.objects.get(pk=result["study"])
        yield from caveats(study)
        for table in text_tables(study):
            lines = [("", table.headings, ""), *table.rows]
            first = max(len(title) for title, _, _ in lines)
            widths = [max(map(len, column)) for column in zip(*(cells for _, cells, _ in lines), strict=True)]
            yield f"\n{table.title}"
            for title, cells, note in lines:
                yield "  ".join(
                    [title.ljust(first), *map(str.rjust, cells, widths, strict=True), note]
                ).rstrip()

from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from ml.errors import InputError
from webapp.core import commands
from webapp.jobs.runner import run_here
from webapp.satellite import experiments
from webapp.satellite.models import Experiment, Scene, Site


class Command(commands.ReportingCommand):
    help = "Run the cloud removal paper's experiment on a site. Its plots appear on the site's page."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--site", required=True, metavar="NAME", help="See import_scenes.")
        parser.add_argument(
            "--target", metavar="DATE", help="A date or a scene's name. Default: a clear one."
        )
        parser.add_argument(
            "--references", nargs="+", metavar="DATE", help="Up to four. Default: clear ones nearby."
        )
        parser.add_argument("--seed", type=int, default=0)

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        site = Site.objects.filter(name=options["site"]).first()
        if site is None:
            raise InputError(f"There is no site called {options['site']}. Make it with import_scenes.")
        target = options["target"] and _scene(site, options["target"])
        references = options["references"] and [_scene(site, name) for name in options["references"]]
        with commands.progress_bar() as progress:
            job = run_here(experiments.draft(site, target, references, None, options["seed"]), progress)
        result = Experiment.objects.get(pk=job.result["experiment"])
        return {
            "experiment": result.pk,
            "target": str(result.target),
            "page": job.result["url"],
            **result.figures,
        }

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        def line(label: str, *groups: list[float | None]) -> str:
            cells = ("".join(" " * 9 if one is None else f"{one:9.4f}" for one in group) for group in groups)
            return f"{label:28}{'  '.join(cells)}"

        bands = "".join(f"{name:>9}" for name in result["bands"])
        yield f"{'Correlation with ' + result['target']:28}{bands}"
        yield from map(line, result["dates"], result["correlations"], strict=True)
        yield f"\n{'RMSE, then SSIM':28}{bands}  {bands}"
        for row in result["scores"]:
            yield line(f"{row['case']} {experiments.METHOD_TITLES[row['method']]}", row["rmse"], row["ssim"])
        yield "\nError against uncertainty: correlation, then coverage of the 95% intervals"
        yield f"{'':28}{bands}  {bands}"
        for method, row in result["uncertainty"].items():
            yield line(experiments.METHOD_TITLES[method], row["correlation"], row["coverage95"])
        yield f"\nThe pictures and plots are at {result['page']} on the server."


def _scene(site: Site, name: str) -> Scene:
    scenes = list(site.scenes.all())
    found = [one for one in scenes if one.name == name] or [one for one in scenes if str(one.date) == name]
    if len(found) != 1:
        raise InputError(
            f"{len(found)} scenes of {site} match {name}. It has {', '.join(one.name for one in scenes)}."
        )
    return found[0]

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ml.errors import InputError
from webapp.core import commands
from webapp.satellite.api.scenes import SceneReportSerializer
from webapp.satellite.scenes import add_scenes


class Command(commands.ReportingCommand):
    help = "Add the satellite scenes in a folder, zip or file to a site."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", type=Path)
        parser.add_argument("--site", required=True, metavar="NAME")
        parser.add_argument(
            "--bands", nargs="+", default=[], metavar="BAND", help="Of per-band products, such as B04 B08."
        )

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        with commands.progress_bar() as progress:
            report = add_scenes(options["site"], options["path"], options["bands"], progress)
        if not report.added:
            self.failure = InputError("No scene was added.")
        return SceneReportSerializer(report).data

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        for scene in result["added"]:
            cloud = "no mask" if scene["cloud_share"] is None else f"{scene['cloud_share']:.0%} cloud"
            yield "Added {name}: {}, offset {offset:g}, scale {scale:g} ({calibration_source}).".format(
                cloud, **scene
            )
        yield from ("Refused {path}: {reason}".format(**one) for one in result["rejected"])

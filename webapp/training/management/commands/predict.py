from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ml.errors import InputError
from webapp.core import commands
from webapp.core.names import printable
from webapp.importing.files import files_under
from webapp.training.models import ModelVersion
from webapp.weather.zones import zone_named


class Command(commands.ReportingCommand):
    help = "Classify pictures with a trained model. Nothing is stored."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="Files or folders.")
        parser.add_argument("--model", required=True, type=int, metavar="ID")
        parser.add_argument(
            "--weather", type=Path, metavar="FILE", help="The station's log, matched by time."
        )
        parser.add_argument("--timezone", default="", help="For times that state no zone.")

    def run(self, options: dict[str, Any]) -> list[dict[str, Any]]:
        version = ModelVersion.objects.filter(pk=options["model"]).first()
        if version is None:
            known = ", ".join(map(str, ModelVersion.objects.all()[:20])) or "none; run train first"
            raise InputError(f"There is no model {options['model']}. Models: {known}.")
        paths = [file for path in options["paths"] for file in files_under(path)]
        # Imported late, so that --help and mistakes do not wait for torch.
        from webapp.training.file_predictions import WeatherFile, predict_files

        def refuse(path: Path, reason: str) -> None:
            self.stderr.write(f"Refused {printable(str(path))}: {reason}")
            if path in options["paths"]:
                self.failure = InputError("A picture that you named could not be read.")

        weather = options["weather"] and WeatherFile(options["weather"], zone_named(options["timezone"]))
        with commands.progress_bar() as progress:
            results = predict_files(version, paths, weather, refuse, progress)
        if not results:
            raise InputError("No readable picture was found.")
        if weather and not version.card["weather_ranges"]:
            self.stderr.write(f"{version} was trained without weather, so it does not use the log.")
        elif version.card["weather_ranges"] and (without := sum(not one["weather_used"] for one in results)):
            self.stderr.write(f"{without:,} pictures had no reading, and were judged by sight alone.")
        return results

    def describe(self, result: list[dict[str, Any]]) -> Iterator[str]:
        for one in result:
            yield f"{one['label']:<14}{one['probabilities'][one['label']]:>5.0%}  {one['path']}"

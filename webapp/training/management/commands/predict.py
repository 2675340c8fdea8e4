from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ml.errors import InputError
from ml.progress import Step
from ml.training.weather import NOT_MEASURED
from webapp.core import commands
from webapp.core.names import printable
from webapp.importing.files import files_under
from webapp.training.predicting import described, predict_files, version_numbered, warm_model
from webapp.weather.logs.mapping import Mapping
from webapp.weather.variables import VARIABLES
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
        parser.add_argument("--mapping", metavar="JSON", help="For the log, as import_weather takes it.")

    def run(self, options: dict[str, Any]) -> list[dict[str, Any]]:
        version = version_numbered(options["model"])
        paths = [file for path in options["paths"] for file in files_under(path)]
        log = None
        if options["weather"]:
            # Imported late, so that predicting without a log does not wait for pandas.
            from webapp.training.weather_file import WeatherFile

            log = WeatherFile(
                options["weather"], zone_named(options["timezone"]), Mapping.from_option(options["mapping"])
            )
        answers = predict_files(warm_model(version), paths, log.reading_for if log else lambda *given: {})
        results = []
        with commands.progress_bar() as progress:
            for done, (path, answer) in enumerate(zip(paths, answers, strict=True)):
                progress(Step(done / len(paths), "Predicting"))
                if isinstance(answer, InputError):
                    self.stderr.write(f"Refused {printable(str(path))}: {answer}")
                    if path in options["paths"]:
                        self.failure = InputError("A picture that you named could not be read.")
                else:
                    results.append(described(printable(str(path)), answer))
        if not results:
            raise InputError("No readable picture was found.")
        if log and not version.card["weather_ranges"]:
            self.stderr.write(f"{version} was trained without weather, so it does not use the log.")
        elif version.card["weather_ranges"]:
            self._tell_of_unused_weather(results)
        return results

    def _tell_of_unused_weather(self, results: list[dict[str, Any]]) -> None:
        if without := sum(not one["weather_used"] for one in results):
            self.stderr.write(f"{without:,} pictures had no usable reading, and were judged by sight alone.")
        for name, variable in VARIABLES.items():
            unused = [one for one in results if name in one["weather_unused"]]
            reasons = [one["weather_unused"][name] for one in unused]
            unusual = next((reason for reason in reasons if reason != NOT_MEASURED), None)
            if unusual or any(one["weather_used"] for one in unused):
                why = unusual or NOT_MEASURED
                self.stderr.write(
                    f"{variable.title} was not used for {len(unused):,} pictures, such as: {why}."
                )

    def describe(self, result: list[dict[str, Any]]) -> Iterator[str]:
        for one in result:
            yield f"{one['label']:<14}{one['probabilities'][one['label']]:>5.0%}  {one['path']}"

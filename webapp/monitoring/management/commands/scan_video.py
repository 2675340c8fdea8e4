from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ml.errors import InputError
from ml.monitoring.events import Rule
from ml.monitoring.scanning import Scan, scan_video
from ml.video import open_video
from webapp.core import commands
from webapp.monitoring.judges import Judge
from webapp.monitoring.loading import model_of
from webapp.training.predicting import version_numbered


class Command(commands.ReportingCommand):
    help = "Find sandstorms in a video. Nothing is stored."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--model", type=int, metavar="ID", help="Default: the starter model.")
        parser.add_argument("--rate", type=float, default=1, help="Frames a second, at least. Default: 1.")
        parser.add_argument("--open-at", type=float, default=Rule.open_at, metavar="P")
        parser.add_argument("--close-at", type=float, default=Rule.close_at, metavar="P")
        parser.add_argument("--persistence", type=int, default=Rule.persistence, metavar="FRAMES")
        parser.add_argument("--frames", type=Path, metavar="DIR", help="Save each event's peak frame here.")

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        rule = Rule(options["open_at"], options["close_at"], options["persistence"])
        if not 0 < options["rate"] < 1000:
            raise InputError("The rate must be a number of frames a second, above 0.")
        judge = Judge(None if options["model"] is None else version_numbered(options["model"]))
        # A bad file is refused before the model loads.
        with open_video(options["file"]), commands.progress_bar() as progress:
            scan = scan_video(options["file"], model_of(judge), rule, options["rate"], progress)
        result = {"model": options["model"] or "starter", **scan.described()}
        if options["frames"]:
            _save_peaks(scan, result["events"], options["frames"], options["file"].stem)
        if result["not_assessed"] == len(scan.timeline):
            self.failure = InputError(
                "No frame could be assessed: the video is dark, grey or without any feature."
            )
        elif scan.is_incomplete:
            self.failure = InputError(scan.damage)
        return result

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        for one in result["events"]:
            start, end = (timedelta(seconds=round(one[key])) for key in ("start_s", "end_s"))
            yield (
                f"Sandstorm from {start} to {end}, peak {one['peak']:.2f}"
                + ", still open" * one["open_at_end"]
            )
        assessed = len(result["timeline"]) - result["not_assessed"]
        model = "the starter model" if result["model"] == "starter" else f"model {result['model']}"
        yield f"Events: {len(result['events'])}. Frames assessed by {model}: {assessed:,}."
        if result["not_assessed"]:
            yield f"Frames too dark, grey or featureless, so not assessed: {result['not_assessed']:,}."
        if result["damage"] and not self.failure:
            yield result["damage"]


def _save_peaks(scan: Scan, events: list[dict[str, Any]], folder: Path, stem: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for event in events:
        path = folder / f"{stem}-{event['peak_s']:.3f}s.jpg"
        path.write_bytes(scan.frames[event["peak_s"]].jpeg)
        event["frame"] = str(path)

"""Predicting for files that are in no dataset. Loads torch."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from ml.errors import InputError
from ml.images import decode
from ml.progress import Progress, Step, within
from ml.training.examples import Example
from ml.training.model import Model
from webapp.core.names import printable
from webapp.importing.capture_time import capture_time
from webapp.training.models import ModelVersion
from webapp.weather.logs.reader import read_log
from webapp.weather.logs.times import ZoneNeeded
from webapp.weather.models import DEFAULT_TOLERANCE_MINUTES
from webapp.weather.nearest import nearest
from webapp.weather.zones import to_utc


class WeatherFile:
    """One station's log. If neither it nor the pictures state a zone, they are taken to share one clock."""

    def __init__(self, path: Path, zone: ZoneInfo | None) -> None:
        self.zone, self.is_zoneless = zone, False
        try:
            readings = self._read(path)
        except ZoneNeeded:
            self.zone, self.is_zoneless = ZoneInfo("UTC"), True
            readings = self._read(path)
        if len({reading["station"] for reading in readings}) > 1:
            raise InputError(f"{path} holds several stations. Give a log of the pictures' station alone.")
        self.readings = sorted(readings, key=lambda reading: reading["time_utc"])
        self.times = [reading["time_utc"] for reading in self.readings]

    def _read(self, path: Path) -> list[dict[str, Any]]:
        with path.open("rb") as file:
            return read_log(file, "station", self.zone).readings

    def at(self, clock: datetime, path: Path) -> dict[str, Any]:
        if self.is_zoneless if clock.tzinfo else self.zone is None:
            raise InputError(f"Of {path} and the log, only one states its time zone. Give --timezone.")
        moment = to_utc(clock, self.zone)
        index = nearest(self.times, moment, timedelta(minutes=DEFAULT_TOLERANCE_MINUTES)) if moment else None
        return {} if index is None else self.readings[index]


def predict_files(
    version: ModelVersion,
    paths: Sequence[Path],
    weather: WeatherFile | None,
    refuse: Callable[[Path, str], None],
    progress: Progress,
) -> list[dict[str, Any]]:
    """A file that is no picture is passed to `refuse` with the reason, and left out."""
    examples = []
    for done, path in enumerate(paths):
        within(progress, 0, 0.05)(Step(done / len(paths), "Checking files"))
        try:
            clock = capture_time(path.absolute().as_posix(), decode(path, min_side=64))
        except InputError as error:
            refuse(path, str(error))
        else:
            examples.append(Example(path, weather.at(clock.time, path) if weather and clock else {}))
    results = []
    for example, result in zip(examples, Model.load(version.path).predict(examples), strict=True):
        shown = {
            "label": result.label,
            "probabilities": result.probabilities,
            "weather_used": result.weather_used,
        }
        results.append({"path": printable(str(example.path)), **shown})
        within(progress, 0.05, 1)(Step(len(results) / len(examples), "Predicting"))
    return results

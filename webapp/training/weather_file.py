"""The station log that `predict` matches pictures to."""

from datetime import UTC, timedelta, tzinfo
from pathlib import Path
from typing import Any

from PIL import Image

from ml.errors import InputError
from webapp.importing.capture_time import capture_time
from webapp.weather.logs.mapping import Mapping
from webapp.weather.logs.reader import read_log
from webapp.weather.logs.times import ZoneNeeded
from webapp.weather.models import DEFAULT_TOLERANCE_MINUTES
from webapp.weather.nearest import nearest
from webapp.weather.zones import to_utc


class WeatherFile:
    """One station's log. If neither it nor the pictures state a zone, they are taken to share one clock."""

    def __init__(self, path: Path, zone: tzinfo | None, mapping: Mapping | None = None) -> None:
        self.zone, self.is_zoneless, self.mapping = zone, False, mapping
        try:
            readings = self._read(path)
        except ZoneNeeded:
            self.zone, self.is_zoneless = UTC, True
            readings = self._read(path)
        if len({reading["station"] for reading in readings}) > 1:
            raise InputError(f"{path} holds several stations. Give a log of the pictures' station alone.")
        self.readings = sorted(readings, key=lambda reading: reading["time_utc"])
        self.times = [reading["time_utc"] for reading in self.readings]

    def _read(self, path: Path) -> list[dict[str, Any]]:
        with path.open("rb") as file:
            return read_log(file, "station", self.zone, self.mapping).readings

    def reading_for(self, path: Path, picture: Image.Image) -> dict[str, Any]:
        if not (taken := capture_time(path.absolute().as_posix(), picture)):
            return {}
        clock = taken.time
        if self.is_zoneless if clock.tzinfo else self.zone is None:
            raise InputError(f"Of {path} and the log, only one states its time zone. Give --timezone.")
        moment = to_utc(clock, self.zone)
        index = nearest(self.times, moment, timedelta(minutes=DEFAULT_TOLERANCE_MINUTES)) if moment else None
        return {} if index is None else self.readings[index]

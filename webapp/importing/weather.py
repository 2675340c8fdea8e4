"""Importing a station log: the one path behind the command, the API and the browser."""

from collections import defaultdict
from dataclasses import dataclass
from typing import IO, Any

from django.db import transaction

from ml.errors import InputError
from ml.progress import Progress, Step, silent
from webapp.core.database import refresh_statistics
from webapp.core.names import clean_name
from webapp.samples import matching
from webapp.weather import readings
from webapp.weather.stations import known_zone, station_named
from webapp.weather.zones import zone_named


@dataclass
class WeatherReport:
    readings: list[dict[str, Any]]
    rejected: list[dict[str, Any]]
    notes: list[str]
    added: int = 0
    changed: int = 0
    images_with_weather: int = 0

    @property
    def read(self) -> int:
        return len(self.readings)


def import_weather(
    file: IO[bytes],
    file_name: str,
    station: str,
    timezone: str = "",
    dry_run: bool = False,
    progress: Progress = silent,
) -> WeatherReport:
    # pandas would double the idle memory of the web process.
    from webapp.weather.logs.reader import read_log

    station, zone = clean_name(station), zone_named(timezone or known_zone(station))
    progress(Step(0, "Reading the log"))
    try:
        log = read_log(file, station, zone)
    except InputError as error:
        raise InputError(f"{file_name}: {error}") from None
    rejected = [{"line": line, "reason": reason} for line, reason in log.problems.items()]
    report = WeatherReport(log.readings, rejected, log.notes)
    if not dry_run:
        progress(Step(0.7, f"Storing {report.read:,} readings"))
        _store(report, timezone)
    return report


def _store(report: WeatherReport, timezone: str) -> None:
    by_station = defaultdict(list)
    for row in report.readings:
        by_station[row["station"]].append(row)
    for name, rows in by_station.items():
        changes = readings.compare(name, rows)
        with transaction.atomic():
            station = station_named(name, timezone)
            readings.store(station, changes)
            matching.rematch(station, changes.changed_ids)
        report.added += changes.added
        report.changed += len(changes.changed_ids)
        report.images_with_weather += station.samples.exclude(reading=None).count()
    refresh_statistics()

"""Importing a station log: the one path behind the command, the API and the browser.

pandas would double the idle memory of the web process, so this module is imported late.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any
from uuid import UUID, uuid4

from ml.errors import InputError
from ml.progress import Progress, Step, silent
from webapp.accounts.models import User
from webapp.core.database import refresh_statistics, roomy_cache
from webapp.core.names import clean_name, printable
from webapp.samples import matching, station_changes, station_data
from webapp.samples.models import undeleted
from webapp.weather.logs.finding import lay_out
from webapp.weather.logs.layout import Layout
from webapp.weather.logs.mapping import ROLES, Mapping, for_the_form, how_to_settle
from webapp.weather.logs.reader import Log, content_of, read_layout
from webapp.weather.models import LogImport, SavedMapping
from webapp.weather.stations import known_zone, station_named
from webapp.weather.zones import zone_named

MAX_REJECTED = 10_000


@dataclass
class WeatherReport:
    log: Log
    added: int = 0
    changed: int = 0
    images_with_weather: int = 0
    # For undoing it. None if it only repeats an earlier import.
    batch: UUID | None = None

    @property
    def read(self) -> int:
        return len(self.log.table)

    @property
    def rejected(self) -> list[dict[str, Any]]:
        lines = list(self.log.problems)[:MAX_REJECTED]
        return [{"line": int(line), "reason": self.log.problems[line]} for line in lines]

    @property
    def notes(self) -> list[str]:
        count = len(self.log.problems)
        return self.log.notes + [
            f"Of {count:,} lines with a problem, the first {MAX_REJECTED:,} are listed."
        ] * (count > MAX_REJECTED)

    @property
    def notes_for_the_form(self) -> list[str]:
        return list(map(for_the_form, self.notes))

    @property
    def mapping(self) -> dict[str, Any]:
        """How it was read, in the form in which a user can correct it."""
        columns = {role: self.log.layout.reference(role) for role in ROLES if role in self.log.layout.columns}
        return Mapping(dict(columns), self.log.units, self.log.zone).as_json()


def import_weather(
    file: IO[bytes],
    file_name: str,
    station: str,
    timezone: str = "",
    dry_run: bool = False,
    progress: Progress = silent,
    mapping: Mapping | None = None,
    user: User | None = None,
) -> WeatherReport:
    """A `mapping` is saved for the station. Without one, that saved for files with these headings is used."""
    station, _ = clean_name(station), zone_named(timezone)
    progress(Step(0, "Reading the log"))
    with _naming(file_name):
        layout, used = survey(content_of(file), station, mapping)
        log = read(layout, used, station, timezone)
        if mapping is None:
            check_saved_zone(log, used, station, timezone)
    if dry_run:
        return WeatherReport(log)
    progress(Step(0.4, f"Storing {len(log.table):,} readings"))
    return store(log, file_name, station, timezone, mapping, user)


def survey(content: bytes, station: str, mapping: Mapping | None) -> tuple[Layout, Mapping]:
    saved = SavedMapping.objects.filter(station__name=station).order_by("-pk") if mapping is None else []
    for one in saved:
        with suppress(InputError):
            layout = lay_out(content, used := Mapping.of(one.mapping))
            if layout.signature == one.signature:
                layout.notes += [f"The mapping saved for {station} was used."] * bool(one.mapping)
                return layout, used
    return lay_out(content, mapping or Mapping()), mapping or Mapping()


def read(layout: Layout, mapping: Mapping, station: str, timezone: str) -> Log:
    return read_layout(layout, mapping, station, zone_named(timezone), known_zone)


def check_saved_zone(log: Log, used: Mapping, station: str, timezone: str) -> None:
    """Either may be the right one: a zone is saved to overrule a file, and a logger's clock can be reset."""
    if not (timezone and log.zone and used.zone == _saved_for(station, log.layout).get("zone")):
        return
    hours = log.table["time_utc"].dt.floor("h").drop_duplicates().dt.tz_localize("UTC")
    first, second = (
        hours.dt.tz_convert(zone_named(one)).dt.tz_localize(None) for one in (used.zone, timezone)
    )
    if not first.equals(second):
        raise InputError(
            f"The mapping saved for {station} reads these times in {used.zone}, but you gave {timezone}. "
            "Leave out the time zone, or change the mapping's. "
            f"{how_to_settle(**used.as_json() | {'zone': timezone})}"
        )


def store(
    log: Log, file_name: str, station: str, timezone: str, mapping: Mapping | None, user: User | None
) -> WeatherReport:
    report = WeatherReport(log)
    with station_data.one_at_a_time(), roomy_cache():
        _store_readings(report, printable(file_name.rpartition("/")[2])[:250], timezone, user)
    if mapping is not None and mapping.as_json() != _saved_for(station, log.layout):
        settings = {"mapping": mapping.as_json(), "batch": report.batch}
        station_named(station, timezone).mappings.update_or_create(
            signature=log.layout.signature, defaults=settings
        )
    refresh_statistics()
    return report


def _saved_for(station: str, layout: Layout) -> dict[str, Any]:
    saved = SavedMapping.objects.filter(station__name=station, signature=layout.signature).first()
    return saved.mapping if saved else {}


@contextmanager
def _naming(file_name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{printable(file_name)}: {error}") from None


def _store_readings(report: WeatherReport, name: str, timezone: str, user: User | None) -> None:
    log, batch = report.log, uuid4()
    facts = {"batch": batch, "name": name, "user": user}
    for station_name, block in log.blocks():
        had_zone, station = known_zone(station_name), station_named(station_name, timezone)
        station_changes.finish(station.pk)
        entry = LogImport(station=station, assumed_zone="" if log.is_zone_its_own else log.zone, **facts)
        changes = station_data.store(station, block, entry)
        if station.timezone != had_zone:
            matching.rematch(station)
        report.added += changes.added
        report.changed += len(changes.changed_ids)
        report.images_with_weather += station.samples.filter(undeleted()).exclude(reading=None).count()
        report.batch = batch if entry.pk else report.batch

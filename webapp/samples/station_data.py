"""Changing a station's readings or its zone, with its pictures kept matched."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from filelock import BaseFileLock, FileLock, Timeout

from ml.errors import InputError
from webapp.samples import matching, station_changes
from webapp.weather import journal, readings
from webapp.weather.blocks import Block
from webapp.weather.models import LogImport, SavedMapping, Station, StationChange


def one_at_a_time() -> BaseFileLock:
    """Imports and undos take many transactions, and each builds on what the last one left."""
    return FileLock(settings.DATA_DIR / "weather.lock")


def store(station: Station, given: Block, entry: LogImport | None = None) -> readings.Changes:
    """With an `entry` it can be undone."""
    changes = readings.compare(station, given)
    if entry:
        journal.record(entry, given, changes)
    readings.write(station, changes.rows)
    matching.match_between(station, *given.span, changes.changed_ids)
    return changes


def push_readings(station: Station, rows: list[dict[str, Any]]) -> dict[str, int]:
    changes = store(station, Block.of_rows(rows))
    return {"added": changes.added, "changed": len(changes.changed_ids)}


def undo_import(batch: UUID) -> int:
    """Gives how many readings changed or went. A mapping that it saved goes too, as it may be wrong."""
    with one_at_a_time():
        entries = LogImport.objects.filter(batch=batch, undone_at=None)
        if not (stations := list(entries.values_list("station", flat=True))):
            raise InputError("There is no such import, or it has been undone already.")
        count = sum(map(station_changes.finish, stations))
        for entry in entries:
            journal.check_readable([entry, *journal.on_top_of(entry)])
        with transaction.atomic():
            entries.update(next_step=LogImport.Step.UNDO)
            SavedMapping.objects.filter(batch=batch).delete()
        return count + sum(map(station_changes.finish, stations))


def save_station(station: Station, moves_times: bool) -> None:
    """With `moves_times`, the former zone was a mistake, and what was read in it is read again."""
    with one_at_a_time():
        station_changes.finish(station.pk)
        former = Station.objects.get(pk=station.pk).timezone
        wrong_zone = former if moves_times and former != station.timezone else ""
        replayed = _to_replay(station, wrong_zone)
        with transaction.atomic():
            station.save()
            StationChange.objects.create(station=station, wrong_zone=wrong_zone)
            station.imports.filter(pk__in=replayed).update(next_step=LogImport.Step.TAKE_OFF)
        station_changes.finish(station.pk)


def resume_changes() -> None:
    """Those that were cut short. One that is under way holds the lock."""
    for station in Station.objects.changing().order_by("?"):
        with suppress(Timeout), one_at_a_time().acquire(timeout=0):
            station_changes.finish(station.pk)


def _to_replay(station: Station, wrong_zone: str) -> list[int]:
    """Refuses now whatever would stop the move halfway."""
    pictures, entries = station_changes.read_in_zone(station, wrong_zone)
    if (pictures or entries) and not station.timezone:
        raise InputError("Times can only be moved to a zone. Give one.")
    # Later imports are taken off and put back too, so that they stay on top.
    replayed = station.imports.filter(undone_at=None, pk__gte=entries[0].pk) if entries else []
    for entry in replayed:
        journal.check_readable([entry])
        station_changes.corrected(entry, wrong_zone, station.timezone)
    return [entry.pk for entry in replayed]

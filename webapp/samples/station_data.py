"""Changing a station's readings or its zone, with its pictures kept matched."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from filelock import FileLock

from ml.errors import InputError
from webapp.core.database import update_each
from webapp.samples import matching
from webapp.samples.models import Dataset, Sample
from webapp.weather import journal, readings
from webapp.weather.blocks import Block
from webapp.weather.models import LogImport, SavedMapping, Station
from webapp.weather.zones import to_utc, zone_named


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Imports and undos take many transactions, and each builds on what the last one left."""
    with FileLock(settings.DATA_DIR / "weather.lock"):
        yield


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
        if not (entries := list(LogImport.objects.filter(batch=batch, undone_at=None))):
            raise InputError("There is no such import, or it has been undone already.")
        count = sum(map(_withdraw, entries))
        for entry in entries:
            journal.forget(entry)
        SavedMapping.objects.filter(batch=batch).delete()
    return count


def _withdraw(entry: LogImport) -> int:
    station, span = entry.station, (entry.first_time, entry.last_time)
    changed = journal.withdraw(entry)
    with transaction.atomic():
        empty = readings.emptied(station, span)
        orphans = Sample.objects.filter(reading__in=empty)
        Dataset.objects.filter(pk__in=orphans.values("dataset")).update(revision=F("revision") + 1)
        orphans.update(reading=None, revision=F("revision") + 1)
        # Nothing points at them now, and `delete` would load each one to find that out.
        empty._raw_delete(empty.db)
        LogImport.objects.filter(pk=entry.pk).update(undone_at=timezone.now())
    matching.match_between(station, *span, changed)
    return len(changed)


def read_in_zone(station: Station, name: str) -> tuple[list[Sample], list[LogImport]]:
    """The pictures and logs whose times stated no zone, and were taken to be in this one."""
    if not (zone := zone_named(name)):
        return [], []
    timed = station.samples.exclude(captured_at=None).only("clock", "captured_at")
    clocks = ((one, datetime.fromisoformat(one.clock)) for one in timed.exclude(clock="").iterator())
    pictures = [one for one, clock in clocks if not clock.tzinfo and to_utc(clock, zone) == one.captured_at]
    return pictures, list(station.imports.filter(undone_at=None, assumed_zone=str(zone)).order_by("pk"))


def save_station(station: Station, moves_times: bool) -> None:
    """With `moves_times`, the former zone was a mistake, and what was read in it is read again."""
    former = Station.objects.get(pk=station.pk).timezone
    old, new = zone_named(former), zone_named(station.timezone)
    with one_at_a_time():
        pictures, entries = (
            read_in_zone(station, former) if moves_times and former != station.timezone else ([], [])
        )
        if (pictures or entries) and not new:
            raise InputError("Times can only be moved to a zone. Give one.")
        # Later imports are taken off and put back too, so that they stay on top.
        replayed = (
            list(station.imports.filter(undone_at=None, pk__gte=entries[0].pk).order_by("pk"))
            if entries
            else []
        )
        blocks = [journal.given_by(one) for one in replayed]
        for place, entry in enumerate(replayed):
            if entry in entries and old and new:
                blocks[place], entry.assumed_zone = _moved(blocks[place], old, new), str(new)
        for picture in pictures:
            picture.captured_at = to_utc(datetime.fromisoformat(picture.clock), new)
        with transaction.atomic():
            station.save()
            update_each(Sample, pictures, ["captured_at"])
            for entry in reversed(replayed):
                _withdraw(entry)
            for entry, block in zip(replayed, blocks, strict=True):
                store(station, block, entry)
            matching.rematch(station)


def _moved(block: Block, old: tzinfo, new: tzinfo) -> Block:
    # Imported late, as pandas would double the idle memory of the web process.
    import pandas as pd

    from webapp.weather.logs.times import localised

    clocks = pd.Series(block.times).dt.tz_localize("UTC").dt.tz_convert(old).dt.tz_localize(None)
    try:
        times = localised(clocks, new).sort_index()
    except InputError:
        times = None
    if times is None or times.isna().any():
        raise InputError(
            f"A log has times that daylight saving skips or blurs in {new}. Undo that import first."
        )
    return Block.merged(times.to_numpy(), block.columns)

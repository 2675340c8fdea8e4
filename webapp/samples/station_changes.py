"""Carrying out a change to a station's readings, in short transactions.

The rows say what is left to do, and each step can be repeated, so a change that is cut short goes on later.
Logs are taken off before the pictures move and put back after, so no picture meets a log in the other zone.
"""

from copy import copy
from datetime import datetime, tzinfo

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from ml.errors import InputError
from webapp.core.database import in_portions, in_turns, portions_of
from webapp.samples import matching
from webapp.samples.models import Dataset, Sample
from webapp.weather import journal, readings
from webapp.weather.blocks import Block
from webapp.weather.models import LogImport, Station, StationChange
from webapp.weather.zones import to_utc, zone_named

Step = LogImport.Step


def finish(station_id: int) -> int:
    """Under `station_data.one_at_a_time`. Gives how many readings were changed by undoing."""
    station = Station.objects.get(pk=station_id)
    undone = sum(map(_undo, station.imports.filter(next_step=Step.UNDO)))
    if change := StationChange.objects.filter(station=station).first():
        _move_times(station, change.wrong_zone)
        matching.rematch(station)
        change.delete()
    return undone


def read_in_zone(station: Station, name: str) -> tuple[list[int], list[LogImport]]:
    """The ids of the pictures, and the logs, whose times stated no zone and were taken to be in this one."""
    if not (zone := zone_named(name)):
        return [], []
    timed = station.samples.exclude(captured_at=None).exclude(clock="")
    pictures = [
        pk
        for pk, text, time in timed.values_list("pk", "clock", "captured_at").iterator()
        if not (clock := datetime.fromisoformat(text)).tzinfo and to_utc(clock, zone) == time
    ]
    return pictures, list(station.imports.filter(undone_at=None, assumed_zone=str(zone)).order_by("pk"))


def corrected(entry: LogImport, wrong_zone: str, right_zone: str) -> tuple[Block, str]:
    """What it gave, and the zone that it assumed, as they are to be."""
    given, old, new = journal.given_by(entry), zone_named(wrong_zone), zone_named(right_zone)
    if old and new and entry.assumed_zone == str(old):
        return _moved(given, old, new), str(new)
    return given, entry.assumed_zone


def _undo(entry: LogImport) -> int:
    count = _take_off(entry)
    LogImport.objects.filter(pk=entry.pk).update(next_step="", undone_at=timezone.now())
    journal.forget(entry)
    return count


def _move_times(station: Station, wrong_zone: str) -> None:
    for entry in in_turns(station.imports.filter(next_step=Step.TAKE_OFF).order_by("-pk")):
        _take_off(entry)
        LogImport.objects.filter(pk=entry.pk).update(next_step=Step.RECORD)
    pictures, _ = read_in_zone(station, wrong_zone)
    matching.read_clocks(
        station, (Sample.objects.filter(pk__in=ids) for ids in in_turns(in_portions(pictures)))
    )
    for entry in in_turns(station.imports.filter(next_step__in=(Step.RECORD, Step.WRITE)).order_by("pk")):
        if entry.next_step == Step.RECORD:
            _record_again(entry, wrong_zone)
        _write(entry)


def _take_off(entry: LogImport) -> int:
    station, span = entry.station, (entry.first_time, entry.last_time)
    changed = journal.withdraw(entry)
    for part in readings.short_spans(station, span):
        empty = readings.emptied(station, part)
        bereft = Sample.objects.filter(reading__in=empty)
        for portion in portions_of(bereft):
            # Some may have moved to another station since they were listed.
            _unmatch(portion.filter(station=station))
        with transaction.atomic():
            # Any that have been matched meanwhile.
            _unmatch(bereft)
            # Nothing points at them now, and `delete` would load each one to find that out.
            empty._raw_delete(empty.db)
    matching.match_between(station, *span, changed)
    return len(changed)


@transaction.atomic
def _unmatch(samples: QuerySet[Sample]) -> None:
    Dataset.objects.filter(pk__in=samples.values("dataset")).update(revision=F("revision") + 1)
    samples.update(reading=None, revision=F("revision") + 1)


def _record_again(entry: LogImport, wrong_zone: str) -> None:
    """In new files, since the old ones must last until the row names the new."""
    former = copy(entry)
    given, entry.assumed_zone = corrected(entry, wrong_zone, entry.station.timezone)
    entry.edition, entry.next_step = entry.edition + 1, Step.WRITE
    journal.record(entry, given, readings.compare(entry.station, given))
    journal.forget(former)


def _write(entry: LogImport) -> None:
    station, given = entry.station, journal.given_by(entry)
    _, overwritten = readings.stored_at(station, given)
    for start in in_turns(range(0, len(given.times), readings.ROWS_PER_SPAN)):
        readings.write(station, given.take(slice(start, start + readings.ROWS_PER_SPAN)))
    matching.match_between(station, *given.span, set(overwritten.tolist()))
    LogImport.objects.filter(pk=entry.pk).update(next_step="")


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

"""What each import gave and what it replaced, so that any of them can be undone, in any order."""

import hashlib
from collections.abc import Iterable
from itertools import product

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from ml.errors import InputError
from webapp.core.storage import stored_path
from webapp.weather import readings
from webapp.weather.blocks import Block, present
from webapp.weather.models import LogImport, Station

PARTS = ("given", "before")


def record(entry: LogImport, given: Block, changes: readings.Changes) -> None:
    """Before the readings are written, so that an import which is cut short can be undone too.

    One that changes nothing still counts, as its values must outlast the undoing of another.
    A repeat does not.
    """
    packed = given.packed()
    entry.digest = hashlib.sha256(packed).hexdigest()
    same = entry.station.imports.filter(undone_at=None, digest=entry.digest, assumed_zone=entry.assumed_zone)
    if not len(changes.rows.times) and not entry.pk and same.exists():
        return
    _save(entry, "given", packed)
    _save(entry, "before", changes.before.packed())
    (entry.first_time, entry.last_time), entry.readings = given.span, len(given.times)
    entry.save()


def given_by(entry: LogImport) -> Block:
    return _load(entry, "given")


def check_readable(entries: Iterable[LogImport]) -> None:
    """Before a change begins that could not end without their files."""
    for entry, part in product(entries, PARTS):
        _load(entry, part)


def withdraw(entry: LogImport) -> set[int]:
    """Put back what it replaced, where nothing has replaced it since. Gives the changed ids.

    If it is cut short, it can be called again.
    """
    given = given_by(entry)
    before = _load(entry, "before").at(given.times, given.columns)
    own = {name: present(one) for name, one in given.columns.items()}
    for later in on_top_of(entry):
        _hand_over(later, before, own)
    for name, values in given.columns.items():
        values[~own[name] | (values == before.columns[name])] = np.nan
    changed: set[int] = set()
    for span in readings.short_spans(entry.station, (entry.first_time, entry.last_time)):
        if len((part := given.take(rows := given.during(span))).times):
            changed |= _put_back(entry.station, part, before.take(rows))
    return changed


def forget(entry: LogImport) -> None:
    for part in PARTS:
        default_storage.delete(file_name(entry, part))


def on_top_of(entry: LogImport) -> QuerySet[LogImport]:
    overlapping = {"first_time__lte": entry.last_time, "last_time__gte": entry.first_time}
    later = entry.station.imports.filter(pk__gt=entry.pk, undone_at=None, **overlapping)
    return later.exclude(next_step=LogImport.Step.RECORD).order_by("pk")


@transaction.atomic
def _put_back(station: Station, given: Block, before: Block) -> set[int]:
    stored, ids = readings.stored_at(station, given)
    changed, is_back = np.zeros((2, len(ids)), dtype=bool)
    for name, values in stored.columns.items():
        former = before.columns[name]
        restored = values == given.columns[name]
        values[restored] = former[restored]
        changed |= restored
        # Also by a call that was cut short, and never told which readings it changed.
        is_back |= present(given.columns[name]) & ((values == former) | ~(present(values) | present(former)))
    readings.write(station, stored.take(changed), erases=True)
    return set(ids[is_back & (ids > 0)].tolist())


def _hand_over(later: LogImport, before: Block, own: dict[str, np.ndarray]) -> None:
    """Values that a later import gave too are now its own, and undoing it must not bring ours back."""
    theirs = given_by(later)
    their_before = _load(later, "before").at(theirs.times, theirs.columns)
    _, here, there = np.intersect1d(before.times, theirs.times, assume_unique=True, return_indices=True)
    for name in own.keys() & theirs.columns.keys():
        shared = own[name][here] & present(theirs.columns[name][there])
        their_before.columns[name][there[shared]] = before.columns[name][here[shared]]
        own[name][here[shared]] = False
    _save(later, "before", their_before.packed())


def file_name(entry: LogImport, part: str) -> str:
    edition = f"-{entry.edition}" if entry.edition else ""
    return f"weather-imports/{entry.batch}-{entry.station_id}-{part}{edition}.npz"


def _save(entry: LogImport, part: str, packed: bytes) -> None:
    default_storage.save(file_name(entry, part), ContentFile(packed))


def _load(entry: LogImport, part: str) -> Block:
    try:
        return Block.unpacked(stored_path(file_name(entry, part)).read_bytes())
    except FileNotFoundError:
        raise InputError(f"The record of the import of {entry} is missing from the data folder.") from None

"""What each import gave and what it replaced, so that any of them can be undone, in any order."""

import hashlib

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from ml.errors import InputError
from webapp.core.storage import stored_path
from webapp.weather import readings
from webapp.weather.blocks import Block, present
from webapp.weather.models import LogImport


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


def withdraw(entry: LogImport) -> set[int]:
    """Put back what it replaced, where nothing has replaced it since. Gives the changed ids."""
    given = given_by(entry)
    before = _load(entry, "before").at(given.times, given.columns)
    own = {name: present(one) for name, one in given.columns.items()}
    overlapping = {"first_time__lte": entry.last_time, "last_time__gte": entry.first_time}
    for later in entry.station.imports.filter(pk__gt=entry.pk, undone_at=None, **overlapping).order_by("pk"):
        _hand_over(later, before, own)
    stored, ids = readings.stored_at(entry.station, given)
    changed = np.zeros(len(ids), dtype=bool)
    for name, values in stored.columns.items():
        restored = own[name] & (values == given.columns[name]) & (values != before.columns[name])
        values[restored] = before.columns[name][restored]
        changed |= restored
    readings.write(entry.station, stored.take(changed), erases=True)
    return set(ids[changed].tolist())


def forget(entry: LogImport) -> None:
    for part in ("given", "before"):
        default_storage.delete(file_name(entry, part))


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
    return f"weather-imports/{entry.batch}-{entry.station_id}-{part}.npz"


def _save(entry: LogImport, part: str, packed: bytes) -> None:
    default_storage.save(file_name(entry, part), ContentFile(packed))


def _load(entry: LogImport, part: str) -> Block:
    try:
        return Block.unpacked(stored_path(file_name(entry, part)).read_bytes())
    except FileNotFoundError:
        raise InputError(f"The record of the import of {entry} is missing from the data folder.") from None

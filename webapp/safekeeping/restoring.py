"""Bringing a backup into an empty install. It knows no model, so backups of any earlier release fit."""

import filecmp
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DataError, IntegrityError, connection, transaction

from ml.errors import InputError
from ml.progress import Progress, Step, silent, within
from webapp.audit.models import Entry
from webapp.audit.recorder import note_command
from webapp.core import data_folder
from webapp.core.database import in_portions, is_sqlite, refresh_statistics, roomy_cache
from webapp.core.names import printable
from webapp.core.storage import scratch_folder
from webapp.safekeeping import archive, rows, schema


def restore(path: Path, progress: Progress = silent) -> dict[str, Any]:
    header, folder = archive.header_of(path), scratch_folder() / "restoring"
    # Other commands wait for it, as they would migrate the tables while they are being filled.
    with data_folder.setup_lock(), ExitStack() as cleanup:
        _refuse_if_used(tables := schema.tables_at(schema.applied()))
        shutil.rmtree(folder, ignore_errors=True)
        _check_room(path.stat().st_size)
        folder.mkdir(parents=True)
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        archive.unpack(path, folder, within(progress, 0, 0.5))
        if (migrations := {(app, name) for app, name in header["migrations"]}) - schema.known():
            raise archive.too_new(header)
        files = sum(len(names) for _, _, names in os.walk(folder / archive.FILES))
        moves = list(_moves(folder / archive.FILES, Path(settings.MEDIA_ROOT)))
        if migrations != schema.applied():
            _refuse_if_used(tables)
            schema.rebuild(tables.values(), migrations)
            tables = schema.tables_at(migrations)
        report = _fill(tables, folder, header["last_ids"], moves, within(progress, 0.5, 1))
    data_folder.migrate()
    note_command("restore", action=Entry.Action.REQUESTED, kind="backup", name=printable(str(path.resolve())))
    refresh_statistics()
    return {"created_at": header["created_at"], "release": header["release"], "files": files, **report}


def _refuse_if_used(tables: dict[str, schema.Table]) -> None:
    if used := schema.in_use(tables):
        also = "" if is_sqlite() else " and SKYSIFT_DATABASE_URL to a new database"
        raise InputError(
            f"This install holds data already (in {', '.join(used[:3])}), and a restore overwrites nothing. "
            f"Set SKYSIFT_DATA_DIR to a new folder{also}, and restore before the server's first start."
        )


def _check_room(needed: int) -> None:
    if (free := shutil.disk_usage(settings.MEDIA_ROOT).free) < needed:
        raise InputError(
            f"The backup needs over {needed / 1e6:,.0f} MB, but the data folder has {free / 1e6:,.0f} MB."
        )


def _moves(source: Path, destination: Path) -> Iterator[tuple[Path, Path]]:
    """Whole folders where possible. A restore that was killed may have left the same files."""
    for one in source.glob("*"):
        place = destination / one.name
        if not place.exists():
            yield one, place
        elif one.is_dir():
            yield from _moves(one, place)
        elif not filecmp.cmp(one, place, shallow=False):
            raise InputError(f"{place} differs from the backup's, and a restore overwrites nothing.")


def _fill(
    tables: dict[str, schema.Table],
    folder: Path,
    last_ids: dict[str, int],
    moves: list[tuple[Path, Path]],
    progress: Progress,
) -> dict[str, Any]:
    """In one transaction, so that rows may refer to each other in circles, and a failure leaves none."""
    notes: list[str] = []
    # The files must be on the disk before the rows that name them.
    if hasattr(os, "sync"):
        os.sync()
    try:
        with ExitStack() as undo:
            with roomy_cache(), transaction.atomic():
                _clear(tables)
                count = _load(tables, folder, notes, progress)
                for name, number in last_ids.items():
                    schema.set_last_id(tables[name], number)
                for source, place in moves:
                    undo.callback(Path(shutil.move(source, place)).rename, source)
            undo.pop_all()
    except (DataError, IntegrityError) as error:
        raise InputError(
            f"The database refused the backup's rows, so nothing was restored: {error}"
        ) from None
    return {"rows": count, "changed": notes}


def _clear(tables: dict[str, schema.Table]) -> None:
    # Again, now that nobody else can write.
    _refuse_if_used(tables)
    with connection.cursor() as cursor:
        if not is_sqlite():
            cursor.execute(rows.BE_PATIENT)
        for name in tables.keys() & schema.BOOKKEEPING:
            cursor.execute(f"DELETE FROM {name}")


def _load(tables: dict[str, schema.Table], folder: Path, notes: list[str], progress: Progress) -> int:
    count, portions = 0, sorted((folder / archive.TABLES).glob("*/*"))
    for done, portion in enumerate(portions):
        progress(Step(done / len(portions), "Filling the database"))
        count += rows.load(tables[portion.parent.name], portion.read_bytes(), notes.append)
    for change in json.loads((folder / archive.CHANGES).read_bytes()):
        for ids in in_portions(change["ids"]):
            tables[change["table"]]._base_manager.filter(pk__in=ids).update(**change["values"])
    return count

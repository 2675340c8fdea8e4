"""Writing a backup while the product runs."""

import io
import json
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import OperationalError, connection
from django.utils import timezone

from ml.errors import InputError
from ml.files import is_there
from ml.progress import Progress, Step, silent, within
from webapp import release
from webapp.audit.models import Entry
from webapp.audit.recorder import note_command
from webapp.core.names import printable
from webapp.core.storage import backup_lock, stored_path
from webapp.jobs.models import Job, Status, Worker
from webapp.jobs.queue import in_progress
from webapp.monitoring.models import Frame, Keep
from webapp.safekeeping import archive, inventory, rows, schema
from webapp.safekeeping.checking import Findings
from webapp.safekeeping.inventory import Owned
from webapp.samples.station_data import one_at_a_time

# These jobs need nothing but the database. What the others have received or worked out is in no backup.
RESUMED_KINDS = ("score", "probe")
INTERRUPTED = "This job had not ended when the backup was made that has since been restored. Start it again."
# A restore marks such frames as removed, and the purge of such pictures goes on after it.
MAY_GO_MEANWHILE = ("frames/", "images/")


def back_up(path: Path, progress: Progress = silent) -> dict[str, Any]:
    path, findings = _destination(path), Findings()
    # Or a nightly backup that lacks the server's settings would seem to work.
    if not schema.in_use(schema.tables_at(schema.applied())):
        raise InputError(
            f"The install in {settings.DATA_DIR} holds nothing to back up. "
            "Set SKYSIFT_DATA_DIR as it is for the server."
        )
    with (
        backup_lock(),
        archive.writing(path) as writer,
        tempfile.TemporaryFile("w+", dir=path.parent) as listed,
    ):
        with ExitStack() as reading:
            # Undoing a weather import rewrites journals, which must match the rows.
            with one_at_a_time():
                reading.enter_context(rows.snapshot())
                tables = _describe(writer)
                _add_files(writer, inventory.journals(), findings)
            changes = _end_of_jobs()
            # Listed now and copied later, since a long snapshot keeps the database from tidying up.
            total = sum(bool(listed.write(f"{json.dumps(file)}\n")) for file in inventory.lasting())
            count = _add_tables(writer, tables, within(progress, 0, 0.3))
        listed.seek(0)
        files = (Owned(*json.loads(line)) for line in listed)
        _add_files(writer, files, findings, within(progress, 0.3, 1), findings.files + total)
        faults = findings.confirmed(MAY_GO_MEANWHILE)
        lost = {one["path"] for one in faults["missing"]}
        gone = filter(None, (inventory.frame_id(file) for file in findings.missing if file.name not in lost))
        writer.add_json(archive.CHANGES, [*changes, _change(Frame, gone, keep=Keep.REMOVED)])
    stored = {"rows": count, "files": findings.files - len(findings.missing)}
    # A disk that has filled up must not fail a backup to another.
    with suppress(OperationalError):
        note_command("backup", action=Entry.Action.CREATED, kind="backup", name=printable(str(path)))
    return {"path": str(path), "bytes": path.stat().st_size, **stored, **faults}


def _destination(path: Path) -> Path:
    path = path.expanduser().resolve()
    if path.is_dir():
        path /= f"skysift-{timezone.now():%Y%m%dT%H%M%S}Z.tar"
    if is_there(path):
        raise InputError(f"{path} exists already. Choose another name, or give a folder.")
    # Or a folder whose disk is not mounted would become a file.
    if path.suffix != ".tar":
        raise InputError(f"There is no folder {path}. Make it, or give a file's name that ends in .tar.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    if path.is_relative_to(settings.MEDIA_ROOT):
        raise InputError(f"A backup cannot lie among the files that it holds, in {settings.MEDIA_ROOT}.")
    return path


def _describe(writer: archive.Writer) -> dict[str, schema.Table]:
    """Writes the header, and gives the tables to be saved."""
    tables = schema.tables_at(migrations := schema.applied())
    # Sessions are signed with the secret key, which stays behind, as do the workers.
    del tables[Session._meta.db_table], tables[Worker._meta.db_table]
    header = {
        "format": archive.FORMAT,
        "release": release.version(),
        "created_at": timezone.now().isoformat(),
        "database": connection.vendor,
        "migrations": sorted(migrations),
        "last_ids": {name: last for name, table in tables.items() if (last := schema.last_id(table))},
    }
    writer.add_json(archive.HEADER, header)
    return tables


def _add_tables(writer: archive.Writer, tables: dict[str, schema.Table], progress: Progress) -> int:
    total = 0
    for done, (name, table) in enumerate(tables.items()):
        for number, (count, portion) in enumerate(rows.dump(table)):
            progress(Step(done / len(tables), "Saving the database"))
            writer.add(f"{archive.TABLES}/{name}/{number:06}.json.gz", io.BytesIO(portion))
            total += count
    return total


def _add_files(
    writer: archive.Writer,
    files: Iterable[Owned],
    findings: Findings,
    progress: Progress = silent,
    total: int = 1,
) -> None:
    for file in files:
        progress(Step(findings.files / total, "Saving files"))
        try:
            content = stored_path(file.name).open("rb")
        except FileNotFoundError:
            findings.judge(file, None)
        else:
            with content:
                findings.judge(file, writer.add(f"{archive.FILES}/{file.name}", content))


def _end_of_jobs() -> list[dict[str, Any]]:
    """What a restore does to the jobs that have not ended."""
    resumed = (
        in_progress().filter(kind__in=RESUMED_KINDS, cancel_requested=False).values_list("pk", flat=True)
    )
    failed = in_progress().exclude(pk__in=resumed).values_list("pk", flat=True)
    return [
        _change(Job, resumed, status=Status.QUEUED, is_sent=False, stage=""),
        _change(Job, failed, status=Status.FAILED, error=INTERRUPTED, finished_at=timezone.now().isoformat()),
    ]


def _change(table: schema.Table, ids: Iterable[int], **values: Any) -> dict[str, Any]:
    return {"table": table._meta.db_table, "ids": list(ids), "values": values}

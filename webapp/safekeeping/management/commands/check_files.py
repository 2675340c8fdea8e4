from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from ml.errors import InputError
from webapp.audit.models import Entry
from webapp.audit.recorder import note_command
from webapp.core import commands
from webapp.safekeeping.checking import check_files, record_checksums
from webapp.safekeeping.management import faults
from webapp.safekeeping.orphans import find_orphans, remove_orphans


class Command(commands.ReportingCommand):
    help = "Find stored files that are missing, altered or orphaned. The server may be running."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--remove-orphans", action="store_true", help="Remove files that nothing uses.")

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        with commands.progress_bar() as progress:
            findings = check_files(progress)
        result: dict[str, Any] = {"files": findings.files, **findings.confirmed(), **find_orphans()._asdict()}
        if options["remove_orphans"] and result["orphaned"] and not findings.files:
            raise InputError(
                "The database names no file at all, so it may be the wrong one. None was removed."
            )
        result["first_seen"] = record_checksums()
        result["removed"] = remove_orphans(result["orphaned"]) if options["remove_orphans"] else 0
        if count := result["removed"]:
            note_command("check_files", action=Entry.Action.DELETED, kind="orphaned files", name=f"{count:,}")
        self.failure = faults.failure(result, "Copy them from a backup.")
        return result

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        yield from faults.listed(result)
        yield from (f"Orphaned: {name}" for name in result["orphaned"])
        counts = ", ".join(f"{len(result[word]):,} {word}" for word in (*faults.FAULTS, "orphaned"))
        yield f"Checked {result['files']:,} files in {settings.MEDIA_ROOT}: {counts}."
        for title, count in (
            ("Seen for the first time, so only later changes will show", result["first_seen"]),
            ("Without an owner, but new enough to belong to work in progress", len(result["recent"])),
            ("Orphans removed", result["removed"]),
        ):
            if count:
                yield f"{title}: {count:,}."

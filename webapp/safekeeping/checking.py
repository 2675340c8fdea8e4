"""Finding stored files that are missing or altered."""

import hashlib
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from ml.progress import Progress, Step, silent
from webapp.core.archives import DAMAGE
from webapp.core.storage import stored_path
from webapp.safekeeping import inventory
from webapp.safekeeping.inventory import Owned
from webapp.safekeeping.models import Checksum


@dataclass
class Findings:
    files: int = 0
    missing: list[Owned] = field(default_factory=list)
    altered: list[Owned] = field(default_factory=list)

    def judge(self, file: Owned, sha256: str | None) -> None:
        """The hash is None if there is no such file."""
        self.files += 1
        if sha256 is None:
            self.missing.append(file)
        elif not sha256.startswith(file.digest) or (not file.digest and _is_broken_zip(file.name)):
            self.altered.append(file)

    def confirmed(self, excusable: tuple[str, ...] = ("",)) -> dict[str, list[dict[str, str]]]:
        """Less what the running product has itself removed or rewritten meanwhile, in those folders."""
        suspects = [*self.missing, *self.altered]
        kept = {file for file in suspects if not file.name.startswith(excusable)}
        kept.update(inventory.still_owned(suspects))
        return {
            fault: [{"path": file.name, "owner": file.owner} for file in files if file in kept]
            for fault, files in (("missing", self.missing), ("altered", self.altered))
        }


def check_files(progress: Progress = silent) -> Findings:
    findings, total = Findings(), sum(1 for _ in inventory.on_disk())
    # Listed first, since SQLite cannot trim its log while a reader is open.
    for file in list(inventory.everything()):
        progress(Step(findings.files / max(total, 1), "Checking files"))
        findings.judge(file, hash_of(stored_path(file.name)))
    return findings


def record_checksums() -> int:
    """Of the files that have none yet. Gives their number."""
    new = [file for file in inventory.results() if not file.digest]
    hashes = {file: sha256 for file in new if (sha256 := hash_of(stored_path(file.name)))}
    if not hashes:
        return 0
    # One that was rewritten meanwhile is recorded under its former edition, which no longer counts.
    rows = [Checksum(file.name, sha256, file.edition) for file, sha256 in hashes.items()]
    Checksum.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["name"], update_fields=["sha256", "edition"]
    )
    return len(rows)


class NewResults:
    """For the scheduler, which must not walk through all results each time it looks."""

    def __init__(self) -> None:
        self.mark: int | None = None

    def record_checksums(self) -> None:
        if (mark := inventory.mark_of_results()) != self.mark:
            record_checksums()
            self.mark = mark


def hash_of(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError, NotADirectoryError, IsADirectoryError:
        return None


def _is_broken_zip(name: str) -> bool:
    """An .npz file carries checksums of its own."""
    if not name.endswith(".npz"):
        return False
    try:
        with zipfile.ZipFile(stored_path(name)) as archive:
            return archive.testzip() is not None
    except DAMAGE:
        return True

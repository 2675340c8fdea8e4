import os
import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from filelock import BaseFileLock, FileLock

SCRATCH = "scratch"


class AtomicStorage(FileSystemStorage):
    """A file appears whole or not at all. Names come from content, so a name in use may be written again."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: Any) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".partial-", delete=False) as partial:
            try:
                partial.writelines(content.chunks())
                partial.flush()
                os.fsync(partial.fileno())
                Path(partial.name).replace(path)
            finally:
                Path(partial.name).unlink(missing_ok=True)
        return name


def stored_path(name: str) -> Path:
    return Path(default_storage.path(name))


def scratch_folder() -> Path:
    """For work in progress. It is on the storage's disk, so that results can be moved there in one step."""
    (folder := stored_path(SCRATCH)).mkdir(parents=True, exist_ok=True)
    return folder


def store_folder(folder: Path, name: str) -> None:
    """Move finished results into storage in one step."""
    destination = stored_path(name)
    destination.parent.mkdir(parents=True, exist_ok=True)
    folder.rename(destination)


def backup_lock() -> BaseFileLock:
    """Held while a backup is written, and by whoever removes files that one would miss."""
    return FileLock(settings.DATA_DIR / "backup.lock")

"""Finding the files to import or to predict."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ml.errors import InputError

MAX_FILE_BYTES = 100_000_000
SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}


@dataclass(frozen=True)
class Incoming:
    """`path` is relative to the imported folder, with forward slashes. It is never opened."""

    path: str
    source: Path | IO[bytes]

    def read(self) -> bytes:
        if isinstance(self.source, Path) and not self.source.is_file():
            raise InputError("It is not a regular file, or is a folder that cannot be read.")
        try:
            with self.source.open("rb") if isinstance(self.source, Path) else self.source as file:
                if file.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
                    raise InputError(f"The file is larger than {MAX_FILE_BYTES // 1_000_000} MB.")
                file.seek(0)
                return file.read()
        except OSError as error:
            raise InputError(f"The file cannot be read: {error.strerror}.") from None


def is_clutter(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name.lower() in SYSTEM_FILES


def files_under(path: Path) -> Iterator[Path]:
    """`path` itself, or the files below it in name order. An unreadable folder is given as it is."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    return _walk(path, frozenset())


def _walk(path: Path, above: frozenset[Path]) -> Iterator[Path]:
    if not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
        yield path
    # Links to folders are followed, except back into a folder that is being walked.
    elif (real := path.resolve()) not in above:
        for child in sorted(path.iterdir()):
            if not is_clutter(child.name):
                yield from _walk(child, above | {real})

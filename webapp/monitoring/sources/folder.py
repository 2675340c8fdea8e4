"""The pictures that a camera writes into a folder. They are read, and never changed."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from heapq import nlargest
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ml.errors import InputError
from ml.images import SUFFIXES
from webapp.core.archives import is_clutter
from webapp.importing.files import Incoming

# Cameras start a folder for each day or hour, and an archive of years is too large to walk every second.
NEWEST_FOLDERS, MAX_TRIED, MAX_DEPTH = 3, 12, 6
MAX_AT_ONCE = 50


class Found(NamedTuple):
    changed_ns: int
    size: int
    path: str

    @property
    def time(self) -> datetime:
        return min(datetime.fromtimestamp(self.changed_ns / 1e9, UTC), datetime.now(UTC))

    def read(self) -> bytes:
        return Incoming(self.path, Path(self.path)).read()


class Folder:
    def __init__(self, path: str) -> None:
        self.path = path
        self.taken: set[Found] | None = None
        self.before: set[Found] = set()

    def newest(self) -> Found:
        if found := max(self._present(), default=None):
            return found
        raise InputError("The folder holds no picture yet.")

    def settled(self) -> list[Found]:
        """New files, unchanged since the last look and oldest first. Of those there before, the newest."""
        present = self._present()
        if self.taken is None:
            self.taken = present - set(nlargest(1, present))
        ready = (present & self.before) - self.taken
        self.taken, self.before = (self.taken | ready) & present, present
        return sorted(ready)[-MAX_AT_ONCE:]

    def _present(self) -> set[Found]:
        try:
            return set(_pictures(self.path, MAX_DEPTH))
        except OSError as error:
            raise InputError(f"The folder cannot be read: {error.strerror}.") from None


def _pictures(folder: str, depth: int) -> list[Found]:
    found, folders = [], []
    with os.scandir(folder) as entries:
        for entry in (one for one in entries if not is_clutter(one.name)):
            # Files come and go while they are listed.
            with suppress(OSError):
                if entry.is_dir():
                    folders.append((entry.stat().st_mtime_ns, entry.path))
                elif entry.name.lower().endswith(SUFFIXES):
                    found.append(Found(entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    below = (_pictures_or_none(path, depth - 1) for _, path in nlargest(MAX_TRIED if depth else 0, folders))
    return list(chain(found, *islice(filter(None, below), NEWEST_FOLDERS)))


def _pictures_or_none(folder: str, depth: int) -> list[Found]:
    with suppress(OSError):
        return _pictures(folder, depth)
    return []

"""Finding the files to import or to predict."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ml.errors import InputError
from ml.files import is_there
from webapp.core.archives import is_clutter

MAX_FILE_BYTES = 100_000_000
TOO_LARGE = f"The file is larger than {MAX_FILE_BYTES // 1_000_000} MB."


@dataclass(frozen=True)
class Incoming:
    """`path` is relative to the imported folder, with forward slashes. It is never opened."""

    path: str
    source: Path | IO[bytes] | Callable[[], AbstractContextManager[IO[bytes]]]
    # For a file in a zip that stands for the imported folder: that folder's name.
    root: str | None = None

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        if isinstance(self.source, Path) and not self.source.is_file():
            raise InputError("It is not a regular file, or is a folder that cannot be read.")
        try:
            if isinstance(self.source, Path) or callable(self.source):
                with self.source.open("rb") if isinstance(self.source, Path) else self.source() as file:
                    yield file
            else:
                self.source.seek(0, io.SEEK_SET)
                yield self.source
        except OSError as error:
            raise InputError(f"The file cannot be read: {error.strerror}.") from None

    def read(self) -> bytes:
        with self.opened() as file:
            if isinstance(self.source, Path) and os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise InputError(TOO_LARGE)
            content = file.read() if isinstance(self.source, Path) else file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(TOO_LARGE)
        return content


def files_under(path: Path) -> Iterator[Path]:
    """`path` itself, or the files below it in name order. An unreadable folder is given as it is."""
    if not is_there(path):
        raise InputError(f"{path} does not exist.")
    return _walk(path, frozenset())


def _walk(path: Path, above: frozenset[Path]) -> Iterator[Path]:
    if not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
        yield path
    # Links to folders are followed, except back into a folder that is being walked.
    elif (real := path.resolve()) not in above:
        for name in sorted(os.listdir(path)):  # noqa: PTH208 (Names take a fifth of the memory of paths.)
            if not is_clutter(name):
                yield from _walk(path / name, above | {real})

"""The hidden folder in which a run keeps its finished windows, so that it can resume."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from ml.cloud_removal.products.finding import files_under
from ml.cloud_removal.terms import FILE_NAMES
from ml.cloud_removal.windows import Fill
from ml.errors import InputError
from ml.files import replacing

NAME = ".unfinished"
# Long enough for a worker that has lost its job to notice.
LOCK_SECONDS = 30
# Raise it when a change makes earlier windows unfit to mix with new ones.
REVISION = 1


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def has(self, number: int) -> bool:
        return (self.folder / f"{number}.npz").exists()

    def save(self, number: int, fill: Fill) -> None:
        with replacing(self.folder / f"{number}.npz") as partial, partial.open("wb") as file:
            np.savez(file, *fill)
            file.flush()
            os.fsync(file.fileno())

    def load(self, number: int) -> Fill:
        with np.load(self.folder / f"{number}.npz") as arrays:
            return Fill(*arrays.values())


@contextmanager
def open_workspace(out: Path, inputs: Sequence[Path], request: str) -> Iterator[Workspace]:
    """Results written in the workspace move to `out` if the block ends without an error."""
    _check_replaceable(out, inputs)
    root = out / NAME
    try:
        root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(root / "lock").acquire(LOCK_SECONDS)
    except Timeout as error:
        raise InputError(
            f"Another run is writing to {out}. Wait for it, or choose another folder."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}. Choose another folder.") from error
    folder = root / _fingerprint(inputs, request)
    with lock:
        for stale in set(root.glob("*/")) - {folder}:
            shutil.rmtree(stale)
        folder.mkdir(exist_ok=True)
        yield Workspace(folder)
        for name in FILE_NAMES:
            (folder / name).replace(out / name)
    shutil.rmtree(root, ignore_errors=True)


def _fingerprint(inputs: Sequence[Path], request: str) -> str:
    files = [
        file.resolve()
        for path in inputs
        for file in ([path / one for one in sorted(files_under(path))] if path.is_dir() else [path])
    ]
    states = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
    return hashlib.sha256(repr((REVISION, request, states)).encode()).hexdigest()[:16]


def _check_replaceable(out: Path, inputs: Sequence[Path]) -> None:
    for result in (out / name for name in FILE_NAMES):
        if result.is_dir():
            raise InputError(f"{result} is a folder. Choose another folder for the results.")
        if result.exists() and any(result.samefile(path) for path in inputs):
            raise InputError(f"{result} is an input and would be overwritten. Choose another folder.")
    if inside := [path for path in inputs if out.resolve().is_relative_to(path.resolve())]:
        raise InputError(f"The results would become part of {inside[0].name}. Choose a folder outside it.")

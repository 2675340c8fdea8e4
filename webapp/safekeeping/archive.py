"""A backup's file: a plain tar whose last member lists the checksums of the others. See docs/backups.md."""

import hashlib
import io
import json
import os
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

from ml.errors import InputError
from ml.progress import Progress, Step

FORMAT = 1
HEADER, CHANGES, SUMS, TABLES, FILES = "backup.json", "changes.json", "SHA256SUMS", "tables", "files"
BUFFER_BYTES = 2**20
NO_BACKUP = "It is not a backup made by skysift. If it has been compressed since, unpack it first."
CUT_SHORT = "The backup is cut short. Copy it again, or use another."


class _Hashing:
    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.hash = file, hashlib.sha256()

    def read(self, size: int = -1) -> bytes:
        self.hash.update(content := self.file.read(size))
        return content


class Writer:
    def __init__(self, tar: tarfile.TarFile, sums: IO[bytes]) -> None:
        self.tar, self.sums, self.time = tar, sums, int(time.time())

    def add(self, name: str, file: IO[bytes]) -> str:
        """Gives its SHA-256."""
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = file.seek(0, os.SEEK_END), 0o600, self.time
        file.seek(0)
        self.tar.addfile(member, source := _Hashing(file))
        _forget_members(self.tar)
        self.sums.write(_line(name, sha256 := source.hash.hexdigest()))
        return sha256

    def add_json(self, name: str, content: Any) -> None:
        self.add(name, io.BytesIO(json.dumps(content, indent=1).encode()))


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """The file appears whole or not at all, and only its owner can read it."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.partial-")
    try:
        with os.fdopen(handle, "wb", BUFFER_BYTES) as file, tempfile.TemporaryFile(dir=path.parent) as sums:
            with tarfile.TarFile(fileobj=file, mode="w", copybufsize=BUFFER_BYTES) as tar:
                yield (writer := Writer(tar, sums))
                writer.add(SUMS, sums)
            file.flush()
            os.fsync(handle)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def header_of(path: Path) -> dict[str, Any]:
    """Unverified, but enough to turn a backup down before hours of unpacking."""
    with path.open("rb") as file:
        if file.read(tarfile.BLOCKSIZE).partition(b"\0")[0] != HEADER.encode():
            raise InputError(NO_BACKUP)
    for _, content in _members(path):
        try:
            header = json.load(content)
            if header["format"] > FORMAT:
                raise too_new(header)
        except ValueError, KeyError, TypeError:
            raise _altered(HEADER) from None
        return header
    raise InputError(NO_BACKUP)


def too_new(header: dict[str, Any]) -> InputError:
    return InputError(f"The backup was made by a newer skysift ({header.get('release')}). Upgrade this one.")


def unpack(path: Path, folder: Path, progress: Progress) -> None:
    """Returns only if every member is there, and as it was written."""
    size, done = path.stat().st_size, 0
    with tempfile.TemporaryFile(dir=folder) as found:
        for name, content in _members(path):
            if name == SUMS:
                found.seek(0)
                for written, read in zip_longest(content, found):
                    if written != read:
                        raise _altered((written or read)[66:].decode(errors="replace").strip())
                return
            # A backslash may be part of a scene's name, except where it parts folders.
            parts = name.split("/")
            if ".." in parts or (folder / name).parts != (*folder.parts, *parts):
                raise _altered(repr(name))
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            source = _Hashing(content)
            with open(folder / name, "wb", opener=_private) as copy:
                while block := source.read(BUFFER_BYTES):
                    done += copy.write(block)
                    progress(Step(done / size, "Unpacking and verifying"))
            found.write(_line(name, source.hash.hexdigest()))


def _members(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Up to the checksums, which must come."""
    size = path.stat().st_size
    with path.open("rb", BUFFER_BYTES) as file:
        try:
            tar = tarfile.TarFile(fileobj=file)
            while member := tar.next():
                _forget_members(tar)
                if member.offset_data + member.size > size:
                    raise InputError(CUT_SHORT)
                if member.type != tarfile.REGTYPE or not (content := tar.extractfile(member)):
                    raise _altered(repr(member.name))
                yield member.name, content
        except tarfile.TarError:
            pass
        raise InputError(CUT_SHORT) if file.tell() >= size else _altered(f"what is near byte {file.tell():,}")


def _altered(what: str) -> InputError:
    return InputError(f"The backup has been altered or damaged: {what} is not as it was written.")


def _line(name: str, sha256: str) -> bytes:
    return f"{sha256}  {name}\n".encode(errors="surrogateescape")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _forget_members(tar: tarfile.TarFile) -> None:
    """It would keep half a kilobyte for each."""
    tar.members.clear()  # type: ignore[attr-defined]

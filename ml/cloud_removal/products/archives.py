"""The files of a folder or a zip, behind one interface."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory, mkdtemp

from ml.cloud_removal.products.finding import MAX_FILES, files_under
from ml.cloud_removal.products.names import MASK, Part, part_named
from ml.errors import InputError
from ml.files import is_there, unzipping

MAX_MEMBER_BYTES = 8 * 2**30


class Folder:
    """Given a file, it holds that file and the masks beside it that carry its name."""

    def __init__(self, path: Path) -> None:
        self.path, self.root = path, path if path.is_dir() else path.parent
        self.name = self.root.resolve().name
        if path.is_dir():
            self.files = set(files_under(path))
        else:
            masks = (one for one in self.root.iterdir() if part_named(one) == Part(path.stem, MASK))
            self.files = {PurePath(one.name) for one in (path, *masks)}

    def fetch(self, file: PurePath) -> Path:
        return self.root / file


class Archive:
    """Only the members asked for are unpacked, each in a new folder, whatever path it has."""

    def __init__(self, path: Path, archive: zipfile.ZipFile, scratch: Path) -> None:
        self.path, self.name, self.archive, self.scratch = path, path.stem, archive, scratch
        # Some Windows programs write backslashes.
        self.members = {
            PurePath(one.filename.replace("\\", "/")): one for one in archive.infolist() if not one.is_dir()
        }
        self.files = set(self.members)
        if len(self.files) > MAX_FILES:
            raise InputError(f"{path.name} holds over {MAX_FILES:,} files. Zip each scene by itself.")

    def fetch(self, file: PurePath) -> Path:
        if self.members[file].file_size > min(MAX_MEMBER_BYTES, shutil.disk_usage(self.scratch).free / 2):
            raise InputError(
                f"{file.name} in {self.path.name} is too large to unpack here. Unpack it yourself."
            )
        path = Path(mkdtemp(dir=self.scratch), file.name)
        with (
            _readable(self.path),
            self.archive.open(self.members[file]) as packed,
            path.open("wb") as unpacked,
        ):
            shutil.copyfileobj(packed, unpacked)
        return path


def is_archive(path: PurePath) -> bool:
    return path.suffix.lower() == ".zip"


@contextmanager
def open_container(path: Path) -> Iterator[Folder | Archive]:
    if not is_there(path):
        raise InputError(f"{path.name} does not exist. Check its path.")
    if path.is_dir() or not is_archive(path):
        yield Folder(path)
        return
    with _readable(path):
        archive = zipfile.ZipFile(path)
    with archive, TemporaryDirectory(prefix="skysift-") as scratch:
        yield Archive(path, archive, Path(scratch))


def _readable(path: Path) -> AbstractContextManager[None]:
    return unzipping(f"{path.name} is a damaged, unfinished or locked zip. Download it again, or unpack it.")

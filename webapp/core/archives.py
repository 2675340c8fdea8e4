"""Reading users' zips within limits. Entries are only ever read as streams, so their names write nowhere."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from ml.errors import InputError

SIGNATURE = b"PK\x03\x04"
UTF_8_FLAG = 0x800
MAX_ENTRIES, MAX_LISTING_BYTES, MAX_UNPACKED_BYTES = 500_000, 100_000_000, 500 * 10**9
# Past its first gigabyte, nothing that people bring unpacks to more than this many times its size.
MAX_RATIO, FREE_BYTES = 100, 10**9
SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
NESTED = "A zip inside a zip is not opened. Unpack the outer one first."
TOO_MANY = f"The zip holds more than {MAX_ENTRIES:,} files. Split it, or unpack it first."
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    UnicodeDecodeError,
    ValueError,
    OSError,
)


def is_clutter(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name.lower() in SYSTEM_FILES


class _Listed:
    """zipfile reads the list of entries in one piece, however long the file says it is."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def read(self, size: int = -1) -> bytes:
        if size > MAX_LISTING_BYTES:
            raise InputError(TOO_MANY)
        return self.file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


@contextmanager
def opened(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    try:
        archive = zipfile.ZipFile(_Listed(file))
    except DAMAGE:
        raise InputError("The zip is damaged or incomplete.") from None
    with archive:
        if len(archive.infolist()) > MAX_ENTRIES:
            raise InputError(TOO_MANY)
        unpacked = sum(one.file_size for one in archive.infolist())
        if unpacked > min(max(MAX_RATIO * file.seek(0, 2), FREE_BYTES), MAX_UNPACKED_BYTES):
            raise InputError(
                f"The zip would unpack to {unpacked / 1e9:,.0f} GB, which is too much for its size."
            )
        yield archive


def path_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    # Linux and macOS write UTF-8 without saying so, which zipfile then takes for the old DOS encoding.
    with suppress(UnicodeError):
        name = name if entry.flag_bits & UTF_8_FLAG else name.encode("cp437").decode()
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def files_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """In the order in which a folder's files are walked."""
    files = (one for one in archive.infolist() if not one.filename.endswith(("/", "\\")))
    wanted = (one for one in files if not any(map(is_clutter, path_of(one).split("/"))))
    return sorted(wanted, key=lambda one: path_of(one).split("/"))


@contextmanager
def entry_of(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if entry.flag_bits & 1:
        raise InputError("It is locked with a password. Unpack the zip first.")
    # Python unpacks the other methods without a bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("It is packed with another method than deflate. Unpack the zip first.")
    try:
        with archive.open(entry) as file:
            yield file
    except DAMAGE:
        raise InputError("It is damaged inside the zip.") from None

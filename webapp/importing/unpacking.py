"""The files in a zip and the frames of a video, as if they lay in a folder. Content tells which is which."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from ml.errors import InputError
from ml.images import jpeg
from webapp.core import archives
from webapp.core.storage import scratch_folder
from webapp.importing.capture_time import frame_name
from webapp.importing.files import Incoming
from webapp.importing.weather_tables import is_table

HEAD_BYTES, MAX_PACKED_VIDEO_BYTES = 400, 8 * 2**30
# Matroska, ASF, FLV, Ogg, Dahua, MPEG, and bare H.264 or H.265.
VIDEO_STARTS = (b"\x1aE\xdf\xa3", b"0&\xb2u", b"FLV", b"OggS", b"DHAV", b"DAHUA", b"\0\0\1\xba", b"\0\0\0\1")
PHOTO_BRANDS = (b"heic", b"heix", b"mif1", b"avif", b"crx ")


@dataclass(frozen=True)
class Item:
    """A file to import, or one with the reason why it cannot be."""

    file: Incoming
    refusal: str = ""
    # How far through its zip or video it lies.
    share: float = 0
    # Set on a video's last frame if parts of it were lost.
    note: str = ""


def unpacked(file: Incoming, folder: str, seconds_apart: float, is_packed: bool = False) -> Iterator[Item]:
    """Entries are read at once, as their zip may be closed by the time that they are examined."""
    try:
        with file.opened() as content:
            head = content.read(HEAD_BYTES)
        if _is_video(head):
            yield from _frames(file, seconds_apart)
        elif head.startswith(archives.SIGNATURE) and not is_table(file.path):
            if is_packed:
                raise InputError(archives.NESTED)
            yield from _entries(file, folder, seconds_apart)
        else:
            yield Item(replace(file, source=io.BytesIO(file.read())) if is_packed else file)
    except InputError as error:
        yield Item(file, str(error))


def _is_video(head: bytes) -> bool:
    is_mp4 = head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free") and head[8:12] not in PHOTO_BRANDS
    is_transport_stream = any(head[start::size][:3] == b"GGG" for start, size in ((0, 188), (4, 192)))
    return is_mp4 or is_transport_stream or head[8:12] == b"AVI " or head.startswith(VIDEO_STARTS)


def _entries(file: Incoming, folder: str, seconds_apart: float) -> Iterator[Item]:
    stem = PurePosixPath(file.path).stem
    with file.opened() as content, archives.opened(content) as archive:
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError("It is a document, and not a picture.")
        if not (entries := archives.files_in(archive)):
            raise InputError("The zip is empty.")
        tops = {archives.path_of(one).partition("/")[0] * ("/" in archives.path_of(one)) for one in entries}
        # Zipping a folder puts its name before every entry.
        top = tops.pop() if len(tops) == 1 else ""
        for number, entry in enumerate(entries):
            path, source = archives.path_of(entry), partial(_entry, archive, entry)
            if folder or "/" in file.path:
                inner = Incoming(
                    f"{file.path}/{path.removeprefix(f'{stem}/') if top == stem else path}", source
                )
            else:
                inner = Incoming(path.removeprefix(f"{top}/"), source, top or stem)
            for item in unpacked(inner, folder, seconds_apart, is_packed=True):
                yield replace(item, share=(number + item.share) / len(entries))


@contextmanager
def _entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if entry.file_size > MAX_PACKED_VIDEO_BYTES:
        raise InputError("It is larger than 8 GB. Unpack the zip first.")
    with archives.entry_of(archive, entry) as content:
        yield content


def _frames(file: Incoming, seconds_apart: float) -> Iterator[Item]:
    from ml.video import open_video  # Only now, so that the web process stays small.

    last, stem = None, file.path.rpartition(".")[0] or file.path
    with _on_disk(file) as path, open_video(path) as video:
        for time, picture in video.pictures(seconds_apart):
            yield from [last] if last else []
            frame = Incoming(frame_name(stem, time), io.BytesIO(jpeg(picture)), file.root)
            last = Item(frame, share=min(time / max(video.stated_seconds, 1), 1))
        if last is None:
            raise InputError("No frame of the video could be decoded.")
        yield replace(last, note=video.damage and f"{file.path}: {video.damage}")


@contextmanager
def _on_disk(file: Incoming) -> Iterator[Path]:
    if isinstance(file.source, Path):
        yield file.source
        return
    with tempfile.NamedTemporaryFile(dir=scratch_folder()) as copy:
        with file.opened() as content:
            shutil.copyfileobj(content, copy)
        copy.flush()
        yield Path(copy.name)

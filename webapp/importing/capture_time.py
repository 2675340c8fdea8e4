"""The time a camera gave a picture. It has a zone only if the camera wrote one."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

from PIL import ExifTags, Image

TIME_IN_PATH = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
    r"(?:[-_T ./]?(\d\d)[-_.:/]?(\d\d)[-_.:]?(\d\d)(?:\.?\d{3})?|[-_T ./]?(\d\d)[-_.:]?(\d\d))(?!\d)"
    r"(Z(?![A-Za-z])|[-_ ]?UTC|\+\d\d:?\d\d(?!\d))?"
)
UNSET_CLOCKS = (date(1970, 1, 1), date(1980, 1, 1), date(2000, 1, 1))


class Clock(NamedTuple):
    time: datetime
    source: str


def capture_time(path: str, picture: Image.Image) -> Clock | None:
    """The file's name and folders come first, as they outlast the editing that strips or rewrites EXIF."""
    candidates = [(text, "name") for text in _path_times(path)] + [(_exif_time(picture), "exif")]
    for text, source in candidates:
        with suppress(ValueError):
            time = datetime.fromisoformat(text)
            if time.date() not in UNSET_CLOCKS and 1900 < time.year < 2100:
                return Clock(time, source)
    return None


def _path_times(path: str) -> list[str]:
    # The name alone is tried first, or a date folder would lend its date to the date in the name.
    found = [*TIME_IN_PATH.finditer(path.rpartition("/")[2]), *reversed([*TIME_IN_PATH.finditer(path)])]
    times = []
    for match in found:
        year, month, day, *clock = filter(None, match.groups()[:-1])
        offset = match[9] or ""
        times.append(f"{year}-{month}-{day}T{':'.join(clock)}{'Z' if 'UTC' in offset else offset}")
    return times


def _exif_time(picture: Image.Image) -> str:
    tags = picture.getexif().get_ifd(ExifTags.IFD.Exif)
    time = str(tags.get(ExifTags.Base.DateTimeOriginal, "")).strip("\0 ").replace(":", "-", 2)
    return time + str(tags.get(ExifTags.Base.OffsetTimeOriginal, "")).strip("\0 :")

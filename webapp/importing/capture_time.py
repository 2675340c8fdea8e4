"""The time a camera gave a picture. It has a zone only if the camera wrote one."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

from PIL import Image

DATE = r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
ZONE = r"(?!\d)(Z(?![A-Za-z])|[-_ ]?UTC|\+\d\d:?\d\d(?!\d))?"
CLOCK = r"(\d\d)[-_.:/]?(\d\d)[-_.:]?(\d\d)(?:\.?\d{3})?"
TO_THE_SECOND = re.compile(DATE + r"[-_T .]?" + CLOCK + ZONE)
# The time must reach into the file's name, or a folder's own time would stand for all its pictures.
IN_FOLDERS = re.compile(DATE + "/" + CLOCK + ZONE + "[^/]*$")
TO_THE_MINUTE = re.compile(DATE + r"[-_T .]?(\d\d)[-_.:]?(\d\d)" + ZONE)
UNSET_CLOCKS = (date(1970, 1, 1), date(1980, 1, 1), date(2000, 1, 1))


class Clock(NamedTuple):
    time: datetime
    source: str


def capture_time(path: str, picture: Image.Image) -> Clock | None:
    """A full time in the name comes first, as it outlasts the editing that strips or rewrites EXIF.

    Other digits come last, as they may be a frame number.
    """
    name = path.rpartition("/")[2]
    candidates = [
        *_written(TO_THE_SECOND, name),
        (picture.info.get("taken", ""), "exif"),
        *_written(TO_THE_MINUTE, name),
        # A folder may hold the date, unless the name does.
        *([] if re.search(DATE + r"(?!\d)", name) else _written(IN_FOLDERS, path)),
    ]
    for text, source in candidates:
        with suppress(ValueError):
            time = datetime.fromisoformat(text)
            if time.date() not in UNSET_CLOCKS and 1900 < time.year < 2100:
                return Clock(time, source)
    return None


def _written(pattern: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    return [
        (f"{year}-{month}-{day}T{':'.join(clock)}{'Z' if 'UTC' in zone else zone}", "name")
        for year, month, day, *clock, zone in pattern.findall(text)
    ]

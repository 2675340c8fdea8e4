"""The time a camera gave a picture. It has a zone only if the camera wrote one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import NamedTuple

from PIL import Image

from ml.errors import InputError

DATE = r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
ZONE = r"(?!\d)(?:[-_ ]?([AaPp])[Mm](?![A-Za-z]))?"
ZONE += r"(Z(?![A-Za-z])|[-_ ]?UTC|\+\d\d:?\d\d(?!\d)|-(?:0[1-9]|1[0-2]):?[03]0(?!\d))?"
CLOCK = r"(\d\d)[-_.:/]?(\d\d)[-_.:/]?(\d\d)(?:\.?\d{3})?"
TO_THE_SECOND = re.compile(DATE + r"[-_T .]?" + CLOCK + ZONE)
# The time must reach into the file's name, or a folder's own time would stand for all its pictures.
# Dahua's cameras put a channel and "jpg" between the date and the hour.
IN_FOLDERS = re.compile(DATE + r"/(?:\d{3}/(?:jpg|dav/\d\d)/)?" + CLOCK + ZONE + "[^/]*$")
TO_THE_MINUTE = re.compile(DATE + r"[-_T .]?(\d\d)[-_.:]?(\d\d)" + ZONE)
CODES = {
    **dict.fromkeys(("%y", "%m", "%d", "%H", "%I", "%M", "%S"), r"\d\d?"),
    **{"%Y": r"\d{4}", "%j": r"\d{3}", "%b": "[a-z]{3}", "%p": "[ap]m", "%z": r"Z|[+-]\d\d:?\d\d"},
    "%s": r"\d{10}(?:\d{3})?",
}
MAX_PATH = 300
UNSET_CLOCKS = (date(1969, 12, 31), date(1970, 1, 1), date(1980, 1, 1), date(2000, 1, 1))


class Clock(NamedTuple):
    time: datetime
    source: str


class TimePattern:
    """A user's own, in strftime's codes and with * for any text. It may match anywhere in a path."""

    def __init__(self, text: str) -> None:
        parts = re.findall(r"%.?|\*+|[^%*]+", text, re.S)
        self.codes = [one for one in parts if one.startswith("%") and one != "%%"]
        letters = {one[1:] for one in self.codes}
        if unknown := [one for one in self.codes if one not in CODES]:
            raise InputError(f"A time pattern cannot have {unknown[0]}. Use: {' '.join(CODES)}.")
        has_day = letters & {"Y", "y"} and ("j" in letters or ("d" in letters and letters & {"m", "b"}))
        has_clock = "M" in letters and ("H" in letters or letters >= {"I", "p"})
        if (
            not (letters == {"s"} or (has_day and has_clock))
            or len(letters) < len(self.codes)
            or text.count("*") > 3
        ):
            raise InputError(
                "A time pattern needs the year, month, day, hour and minute once each, and at most three *, "
                "as in %d.%m.%Y_%H-%M."
            )
        self.expressions = [
            re.compile("".join(_spelt(parts, anything)), re.I) for anything in ("[^/]*?", "[^/]*")
        ]

    def written(self, path: str) -> list[tuple[str, str]]:
        """Nothing if a * could stand for more or for less."""
        least, most = ([one.groups() for one in each.finditer(path[-MAX_PATH:])] for each in self.expressions)
        found = []
        for groups in least if least == most else ():
            with suppress(ValueError):
                if self.codes == ["%s"]:
                    time = datetime.fromtimestamp(int(groups[0][:10]), UTC)
                else:
                    time = datetime.strptime(" ".join(groups), " ".join(self.codes))  # noqa: DTZ007
                found.append((time.isoformat(), "pattern"))
        return found[::-1]


def _spelt(parts: list[str], anything: str) -> Iterator[str]:
    """A number is never part of a longer one, and has all its digits where it touches another."""
    for before, part, after in zip(["*", *parts], parts, [*parts[1:], "*"], strict=False):
        if part not in CODES:
            yield anything if "*" in part else re.escape(part[:1] if part == "%%" else part)
            continue
        touches = any(one in CODES and CODES[one].startswith(r"\d") for one in (before, after))
        digits = CODES[part].removesuffix("?") if touches and CODES[part] == r"\d\d?" else CODES[part]
        yield r"(?<!\d)" * ("*" in before) + f"({digits})" + r"(?!\d)" * ("*" in after)


def frame_name(stem: str, seconds: float) -> str:
    return f"{stem}@{seconds:08.2f}s.jpg"


def seconds_into_video(path: str) -> float:
    """From the name, so that it outlasts an export."""
    return float(found[1]) if (found := re.search(r"@(\d{5,7}\.\d\d)s\.jpg$", path)) else 0


def capture_time(path: str, picture: Image.Image, pattern: TimePattern | None = None) -> Clock | None:
    """After the user's pattern, a full time in the name comes first, as it outlasts editing.

    Other digits come last, as they may be a frame number.
    """
    name = path.rpartition("/")[2]
    candidates = [
        *(pattern.written(path) if pattern else []),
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
    found = []
    for match in pattern.finditer(text):
        year, month, day, hour, *clock, half, zone = match.groups("")
        if half and int(hour) <= 12:
            hour = f"{int(hour) % 12 + 12 * (half.upper() == 'P'):02}"
        # Elsewhere a minus and four digits are as likely a frame's number.
        zone = "Z" if "UTC" in zone else zone * ("T" in match[0] or not zone.startswith("-"))
        found.append((f"{year}-{month}-{day}T{':'.join([hour, *clock])}{zone}", "name"))
    return found

"""The one video decoder: upright RGB pictures at even steps of time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from PIL import Image

from ml.errors import InputError
from ml.images import MAX_PIXELS, TOO_LARGE

# Not playlists, which would have the decoder open other files and addresses.
FORMATS = "mov,mp4,matroska,webm,avi,mpegts,mpeg,flv,asf,ogg,gif,dhav,h264,hevc"
NOT_A_VIDEO = "Not a video in MP4, MOV, MKV, WebM, AVI, MPEG, FLV, ASF, Ogg or DAV, or its index is missing."
# Frames that no others depend on are not decoded if there are this many frames to each one wanted.
SPARSE = 8
# Frames are stored out of order by less than this many seconds.
MAX_REORDERING = 5


@dataclass
class Video:
    path: Path
    container: InputContainer
    # The end of the last packet that was read, in seconds from the first.
    reached: float = 0
    damaged_packets: int = 0

    def __post_init__(self) -> None:
        self.stream = self.container.streams.video[0]
        if self.stream.cctx is None:
            raise InputError("The video's codec is not supported.")
        if self.stream.cctx.width * self.stream.cctx.height > MAX_PIXELS:
            raise InputError(TOO_LARGE)
        self.frame_rate = float(self.stream.guessed_rate or self.stream.average_rate or 25)

    @cached_property
    def stated_seconds(self) -> float:
        """The container's own length is not used, as it may be that of a longer sound track."""
        if self.stream.duration:
            return float(self.stream.duration * self.stream.time_base)
        with suppress(KeyError, ValueError):
            parts = self.stream.metadata["DURATION"].split(":")[::-1]
            return sum(float(part) * 60**power for power, part in enumerate(parts)) or self._measured()
        return self._measured()

    def _measured(self) -> float:
        with open_video(self.path) as again:
            for _ in again._packets():
                pass
        return again.reached

    @property
    def is_cut_short(self) -> bool:
        """Like the next two, it is known once the pictures have been read."""
        return self.stated_seconds - self.reached > max(2, 2 / self.frame_rate, 0.02 * self.stated_seconds)

    @property
    def seconds(self) -> float:
        return round(self.reached, 3)

    @property
    def damage(self) -> str:
        if self.is_cut_short:
            return f"The video is cut short: {self.seconds:.0f} of {self.stated_seconds:.0f} s could be read."
        count = self.damaged_packets
        return f"Damaged parts of the video were passed over: {count:,}." if count else ""

    def pictures(self, step: float, longest_side: int | None = None) -> Iterator[tuple[float, Image.Image]]:
        """The first frame in each `step` seconds, with its time from the start."""
        self.stream.cctx.thread_type = "AUTO"
        last_slot, clock = -1, _Clock(1 / self.frame_rate)
        for frame in self._frames(step):
            time = clock.since_start(frame.time)
            if (slot := int(time / step + 1e-6)) > last_slot:
                last_slot = slot
                yield time, upright(frame, longest_side)

    def _frames(self, step: float) -> Iterator[av.VideoFrame]:
        last = None
        for packet in self._packets():
            # By the packets' own spacing, as cameras slow down when nothing moves.
            is_dense = (
                None not in (last, packet.dts)
                and 0 < (packet.dts - last) * self.stream.time_base * SPARSE <= step
            )
            self.stream.cctx.skip_frame, last = (
                "NONREF" if is_dense and packet.pts is not None else "DEFAULT",
                packet.dts,
            )
            try:
                yield from packet.decode()
            except av.FFmpegError:
                self.damaged_packets += 1

    def _packets(self) -> Iterator[Any]:
        clock, unit = _Clock(1 / self.frame_rate), float(self.stream.time_base)
        try:
            for packet in self.container.demux(self.stream):
                if packet.size:
                    start = clock.since_start(None if packet.pts is None else packet.pts * unit)
                    length = (
                        packet.duration * unit if packet.duration and packet.pts is not None else clock.tick
                    )
                    self.reached = max(self.reached, start + length)
                yield packet
        except av.FFmpegError:
            self.damaged_packets += 1


@dataclass
class _Clock:
    """Bare streams have no time stamps, and recordings that were joined start theirs again."""

    tick: float
    origin: float | None = None
    latest: float = 0

    def since_start(self, stamp: float | None) -> float:
        if stamp is None:
            stamp = 0 if self.origin is None else self.origin + self.latest + self.tick
        if self.origin is None:
            self.origin = stamp
        elif stamp - self.origin < self.latest - MAX_REORDERING:
            self.origin = stamp - self.latest - self.tick
        self.latest = max(stamp - self.origin, self.latest)
        return self.latest


def upright(frame: av.VideoFrame, longest_side: int | None = None) -> Image.Image:
    scale = min((longest_side or MAX_PIXELS) / max(frame.width, frame.height), 1)
    width, height = (max(round(side * scale), 1) for side in (frame.width, frame.height))
    picture = frame.to_image(width=width, height=height, interpolation="AREA", threads=1)
    return picture.rotate(frame.rotation, expand=True) if frame.rotation else picture


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    with path.open("rb") as file:
        try:
            container = av.open(file, "r", container_options={"format_whitelist": FORMATS})
        except av.FFmpegError, OSError:
            raise InputError(NOT_A_VIDEO) from None
        with container:
            if not container.streams.video:
                raise InputError("The file holds sound or text, but no video.")
            yield Video(path, container)

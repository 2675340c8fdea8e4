"""The one video decoder: upright RGB pictures at even steps of time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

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


@dataclass
class Video:
    container: InputContainer
    # The time of the last frame that was decoded.
    reached: float = 0
    damaged_packets: int = 0

    def __post_init__(self) -> None:
        self.stream = self.container.streams.video[0]
        if self.stream.cctx is None:
            raise InputError("The video's codec is not supported.")
        if self.stream.cctx.width * self.stream.cctx.height > MAX_PIXELS:
            raise InputError(TOO_LARGE)
        self.frame_rate = float(self.stream.guessed_rate or self.stream.average_rate or 25)

    @property
    def stated_seconds(self) -> float | None:
        if self.stream.duration:
            return float(self.stream.duration * self.stream.time_base)
        # The container's own length may be that of a longer sound track.
        if tagged := self.stream.metadata.get("DURATION"):
            with suppress(ValueError):
                return sum(float(part) * 60**power for power, part in enumerate(tagged.split(":")[::-1]))
        return self.container.duration / av.time_base if self.container.duration else None

    @property
    def is_cut_short(self) -> bool:
        """Like the next two, it is known once the pictures have been read."""
        stated = self.stated_seconds or 0
        return stated - self.reached > max(2, 2 / self.frame_rate, 0.02 * stated)

    @property
    def seconds(self) -> float:
        stated = 0 if self.is_cut_short else self.stated_seconds or 0
        return round(max(stated, self.reached + 1 / self.frame_rate), 3)

    @property
    def damage(self) -> str:
        if self.is_cut_short:
            return f"The video is cut short: {self.seconds:.0f} of {self.stated_seconds:.0f} s could be read."
        return f"Damaged parts of the video were passed over: {self.damaged_packets:,}." * bool(
            self.damaged_packets
        )

    def pictures(self, step: float, longest_side: int | None = None) -> Iterator[tuple[float, Image.Image]]:
        """The first frame in each `step` seconds, with its time from the start."""
        self.stream.cctx.thread_type = "AUTO"
        if step * self.frame_rate >= SPARSE:
            self.stream.cctx.skip_frame = "NONREF"
        last_slot = -1
        for time, frame in self._timed_frames():
            if (slot := int(time / step + 1e-6)) > last_slot:
                last_slot = slot
                yield time, upright(frame, longest_side)

    def _timed_frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        origin = None
        for frame in self._frames():
            stamp = frame.time
            if stamp is None:
                # Bare streams have no clock, so their frames are counted, and none may be skipped.
                self.stream.cctx.skip_frame = "DEFAULT"
                stamp = 0 if origin is None else origin + self.reached + 1 / self.frame_rate
            if origin is None:
                origin = stamp
            elif stamp - origin < self.reached - 1:
                # Recordings that were joined start their clock again.
                origin = stamp - self.reached - 1 / self.frame_rate
            self.reached = max(stamp - origin, self.reached)
            yield self.reached, frame

    def _frames(self) -> Iterator[av.VideoFrame]:
        try:
            for packet in self.container.demux(self.stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self.damaged_packets += 1
        except av.FFmpegError:
            self.damaged_packets += 1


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
        except (av.FFmpegError, OSError):
            raise InputError(NOT_A_VIDEO) from None
        with container:
            if not container.streams.video:
                raise InputError("The file holds sound or text, but no video.")
            yield Video(container)

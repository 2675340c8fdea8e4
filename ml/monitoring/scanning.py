"""Looking for sandstorms in a video."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ml.errors import InputError
from ml.images import jpeg
from ml.inference.forms import BATCH
from ml.monitoring.events import Collector, Episode, Rule, Tracker
from ml.monitoring.sight import BLOCKED, blindness, is_blocked
from ml.progress import Progress, Step, silent
from ml.training.model import Model
from ml.video import Video, open_video

# A short clip is sampled more densely, so that persistence still has frames to count.
MIN_SAMPLES = 30
KEPT_SIDE = 960
# Besides those of events, about this many frames are kept from all through the video.
OVERVIEW_FRAMES = 120


class Look(NamedTuple):
    time: float
    probability: float | None
    blindness: str


class Kept(NamedTuple):
    jpeg: bytes
    attention: np.ndarray


@dataclass
class Scan:
    step: float
    timeline: list[Look] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    frames: dict[float, Kept] = field(default_factory=dict)
    seconds: float = 0
    # Why "no event" may not be the whole truth.
    damage: str = ""
    is_incomplete: bool = False

    def described(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {
            "events": [
                {
                    "start_s": one.start,
                    "end_s": round(min(one.end + self.step, self.seconds), 3),
                    "peak": one.peak,
                    "peak_s": one.peak_time,
                    "open_at_end": one.closed is None,
                }
                for one in self.episodes
            ],
            "duration_s": self.seconds,
            "step_s": self.step,
            "not_assessed": sum(one.probability is None for one in self.timeline),
            "damage": self.damage,
            "timeline": [
                {"time_s": time, "probability": probability, "not_assessed": why}
                for time, probability, why in self.timeline
            ],
        }


def scan_video(path: Path, model: Model, rule: Rule, rate: float = 1, progress: Progress = silent) -> Scan:
    """`rate` is the least number of frames to look at in each second."""
    if "sandstorm" not in model.card.classes:
        raise InputError("The model does not know sandstorms.")
    with open_video(path) as video:
        stated = video.stated_seconds
        step = max(min(1 / rate, stated / MIN_SAMPLES), min(1 / video.frame_rate, 1 / rate))
        collector = Collector(Tracker(rule))
        scan = Scan(step, episodes=collector.episodes)
        overview: set[float] = set()
        for look, kept in _looks(video, model, step):
            progress(Step(min(look.time / stated, 1) if stated else 0, f"At {look.time:,.0f} s"))
            scan.timeline.append(look)
            scan.frames[look.time] = kept
            if look.time >= len(overview) * stated / OVERVIEW_FRAMES:
                overview.add(look.time)
            if look.probability is not None:
                collector.see(look.time, look.probability)
            if len(scan.timeline) % 100 == 0:
                _keep_only(scan, overview | {time for time, _ in collector.tracker.recent})
        _keep_only(scan, overview)
        if not scan.timeline:
            raise InputError("No frame of the video could be decoded.")
        scan.seconds, scan.damage, scan.is_incomplete = video.seconds, video.damage, video.is_cut_short
    if len(scan.timeline) < rule.persistence:
        scan.damage = f"The video is too short: an event needs {rule.persistence} frames."
        scan.is_incomplete = True
    return scan


def _looks(video: Video, model: Model, step: float) -> Iterator[tuple[Look, Kept]]:
    prepared = (
        (round(time, 3), model.pixels(picture), jpeg(picture))
        for time, picture in video.pictures(step, KEPT_SIDE)
    )
    for batch in batched(prepared, BATCH):
        results = model.predict_batch([(pixels, {}) for _, pixels, _ in batch])
        for (time, pixels, content), result in zip(batch, results, strict=True):
            probability = round(result.probabilities["sandstorm"], 4)
            why = blindness(pixels, needs_colour=True) or BLOCKED * is_blocked(pixels, probability)
            yield Look(time, None if why else probability, why), Kept(content, result.attention)


def _keep_only(scan: Scan, times: set[float]) -> None:
    times = times.union(*((one.start, one.peak_time, one.end) for one in scan.episodes))
    scan.frames = {time: kept for time, kept in scan.frames.items() if time in times}

"""Judging the frames that wait. It runs in a process of its own, so it never waits for a job."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from django.db import transaction
from PIL import Image

from ml.errors import InputError
from ml.images import decode, squeezed
from ml.inference.forms import BATCH
from ml.monitoring.sight import blindness, is_blocked, is_repeat, masked
from ml.tasks import CLASSES
from ml.training.examples import Prediction
from webapp.core.database import update_each
from webapp.monitoring import days, storms
from webapp.monitoring.backlog import Backlog
from webapp.monitoring.judges import Judge, judges
from webapp.monitoring.loading import model_of
from webapp.monitoring.models import Camera, Frame, Outcome, Service, Watch
from webapp.monitoring.pulse import Pulse
from webapp.weather.readings import weather_at

logger = logging.getLogger(__name__)

DECODED_SIDE, COMPARED_SIDE = 256, 224
RETRY_SECONDS, FILES_REMEMBERED = 30, 4


class View(NamedTuple):
    picture: Image.Image
    pixels: np.ndarray  # Squeezed to COMPARED_SIDE.


@dataclass
class Failure:
    text: str
    retry_at: float


class Analysis:
    def __init__(self) -> None:
        self.backlog, self.pulse = Backlog(), Pulse(Service.ANALYSIS)
        self.last_pixels: dict[int, np.ndarray] = {}
        self.failures: dict[Judge, Failure] = {}

    def step(self) -> bool:
        """Tells whether there was work."""
        self._beat()
        if not (frames := self.backlog.next_frames(BATCH)):
            return False
        by_task = judges()
        self.failures = {judge: one for judge, one in self.failures.items() if judge in by_task.values()}
        # Kept only once the outcomes are stored, or frames that are tried again would pass for repeats.
        last_pixels = dict(self.last_pixels)
        views = {frame: _sighted(frame, last_pixels) for frame in frames}
        results: dict[Frame, Prediction] = {}
        for task, judge in by_task.items():
            own = {frame: one for frame, one in views.items() if one and frame.camera.task == task}
            results |= self._judge(judge, own)
        # Before the outcomes, so that a failing model is known before its cameras look blind.
        self._beat()
        with transaction.atomic():
            # A model may have been replaced and deleted meanwhile. Its successor then judges these frames.
            if any(judge.is_deleted() for judge in by_task.values()):
                return True
            update_each(Frame, frames, ["outcome", "confidence", "storm", "model_id"])
            days.add(frames)
            events = [event for frame in frames if (event := _follow(frame))]
        self.last_pixels = last_pixels
        for event in events:
            storms.explain(event, partial(self._attention, by_task[event.camera.task], results))
        return True

    def warm_up(self) -> None:
        """So that the first frames need not wait for their models."""
        tasks = set(Camera.objects.filter(is_active=True).values_list("task", flat=True))
        for task, judge in judges().items():
            if task in tasks:
                self._predict(judge, [(Image.new("RGB", (DECODED_SIDE, DECODED_SIDE)), {})])

    def _beat(self) -> None:
        self.pulse.beat(" ".join(one.text for one in self.failures.values()))

    def _judge(self, judge: Judge, views: dict[Frame, View]) -> dict[Frame, Prediction]:
        seen = [(one.picture, weather_at(frame.camera.station, frame.time)) for frame, one in views.items()]
        results = dict(zip(views, self._predict(judge, seen), strict=False)) if seen else {}
        for frame, result in results.items():
            storm = result.probabilities.get("sandstorm")
            if storm is not None and is_blocked(views[frame].pixels, storm):
                frame.outcome = Outcome.BLOCKED
                continue
            frame.outcome, frame.confidence = result.label, result.probabilities[result.label]
            frame.storm, frame.model_id = storm, judge.model_id
        return results

    def _predict(self, judge: Judge, seen: Sequence[tuple[Image.Image, dict]]) -> list[Prediction]:
        """Gives nothing while the model fails."""
        if judge in self.failures and time.monotonic() < self.failures[judge].retry_at:
            return []
        try:
            model = model_of(judge)
            results = model.predict_batch([(model.pixels(picture), weather) for picture, weather in seen])
            if not all(np.isfinite(list(one.probabilities.values())).all() for one in results):
                raise InputError("Its answers are not numbers.")
        except Exception as error:  # Whatever a model does, night and frozen cameras must still be told.
            logger.warning("The analysis cannot use %s: %r", judge, error)
            self.failures[judge] = Failure(
                f"It cannot use {judge}. {error}", time.monotonic() + RETRY_SECONDS
            )
            return []
        self.failures.pop(judge, None)
        return results

    def _attention(self, judge: Judge, known: dict[Frame, Prediction], frame: Frame) -> dict | None:
        """A peak may lie before the frame that opened its event, and is then judged again."""
        results = [known[frame]] if frame in known else []
        if not results and (picture := _picture(frame)):
            results = self._predict(judge, [(picture, weather_at(frame.camera.station, frame.time))])
        return judge.describe_attention(results[0].attention) if results else None


def _picture(frame: Frame) -> Image.Image | None:
    try:
        # A mask cuts the picture down, so more of it is decoded.
        side = DECODED_SIDE * (2 if frame.camera.mask else 1)
        return masked(decode(frame.file_path, side), frame.camera.mask)
    except InputError:
        return None


def _sighted(frame: Frame, last_pixels: dict[int, np.ndarray]) -> View | None:
    """What there is to judge, if anything. Otherwise the frame's outcome says why not."""
    camera, frame.outcome = frame.camera, Outcome.UNANALYSED
    if camera.is_night(frame.time):
        frame.outcome = Outcome.NIGHT
    elif picture := _picture(frame):
        pixels = squeezed(picture, COMPARED_SIDE)
        if why := blindness(pixels, needs_colour=camera.watches_for_storms):
            frame.outcome = why
        elif is_repeat(pixels, last_pixels.get(camera.pk)) or _is_same_file(frame):
            frame.outcome = Outcome.FROZEN
        else:
            last_pixels[camera.pk] = pixels
            return View(picture, pixels)
    return None


def _is_same_file(frame: Frame) -> bool:
    """Unlike the pixels in memory, this outlasts a restart. And two caches may take turns."""
    earlier = Frame.objects.filter(camera=frame.camera_id, time__lt=frame.time).exclude(
        outcome=Outcome.WAITING
    )
    recent = earlier.order_by("-time").values_list("digest", "outcome")[:FILES_REMEMBERED]
    return any(digest == frame.digest and outcome in (Outcome.FROZEN, *CLASSES) for digest, outcome in recent)


def _follow(frame: Frame) -> storms.Event | None:
    """A frame that comes late joins the time series, but says nothing of the present."""
    watch = Watch.objects.select_for_update().get(camera=frame.camera_id)
    if watch.judged_until and frame.time < watch.judged_until:
        return None
    watch.judged_until = frame.time
    if frame.outcome != Outcome.FROZEN:
        watch.frame = frame
    if frame.outcome in CLASSES:
        watch.seen_until = frame.time
    event = None if frame.storm is None else storms.follow(watch, frame, frame.storm)
    watch.save(update_fields=["judged_until", "seen_until", "frame", "tracker"])
    return event

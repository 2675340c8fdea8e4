"""What each camera is doing now. One that cannot see is never said to see no storm."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet
from django.utils import timezone

from ml.tasks import CLASSES
from webapp.core.templatetags.skysift import duration
from webapp.monitoring.models import Camera, Event, Frame, Outcome

OFF, STARTING, OFFLINE = "off", "starting", "offline"
STORM, POSSIBLE, CALM = "storm", "possible", "calm"
TITLES = {
    **dict(Outcome.choices),
    **{key: one.title for key, one in CLASSES.items()},
    **{OFF: "Switched off", STARTING: "Starting", OFFLINE: "Offline"},
    **{STORM: "Sandstorm", POSSIBLE: "Possible dust", CALM: "No storm"},
}
FAULTS = (OFFLINE, Outcome.FROZEN, Outcome.UNANALYSED)


@dataclass
class State:
    camera: Camera
    event: Event | None
    now: datetime

    @property
    def frame(self) -> Frame | None:
        return self.camera.watch.frame

    @property
    def age(self) -> float | None:
        """Of the picture that is shown, in seconds."""
        return max((self.now - self.frame.time).total_seconds(), 0) if self.frame else None

    @cached_property
    def key(self) -> str:
        camera, watch, frame = self.camera, self.camera.watch, self.frame
        fresh = self.now - camera.patience
        if not camera.is_active:
            return OFF
        if frame is None and camera.created_at > fresh and not watch.fault:
            return STARTING
        if watch.received_until is None or watch.received_until < fresh:
            return OFFLINE
        if frame is None or watch.judged_until is None or watch.judged_until < fresh:
            return Outcome.UNANALYSED
        if frame.time < fresh:
            return Outcome.FROZEN
        if frame.storm is None:
            return frame.outcome
        if self.event:
            return STORM
        return POSSIBLE if frame.storm >= min(camera.open_at, 0.5) else CALM

    @property
    def title(self) -> str:
        is_false = self.key == STORM and self.event and self.event.is_false
        return "Storm marked false" if is_false else TITLES[self.key]

    @property
    def fault(self) -> str:
        """Why it is offline, if that is known."""
        frame, patience = self.frame, self.camera.patience
        if self.key == OFFLINE and frame and self.now - frame.arrived_at < patience:
            lag = duration((frame.arrived_at - frame.time).total_seconds())
            return f"Its frames arrive {lag} after the time that they bear. Check its clock."
        return self.camera.watch.fault

    @property
    def can_see(self) -> bool:
        return self.key in (STORM, POSSIBLE, CALM, *CLASSES)

    @property
    def is_alarm(self) -> bool:
        return bool(self.event and not self.event.is_false)

    @property
    def tone(self) -> str:
        """For the style sheet."""
        if self.is_alarm:
            return "alarm"
        if self.key in FAULTS:
            return "fault"
        return "possible" if self.key in (POSSIBLE, STORM) else "sees" if self.can_see else "blind"


def states(cameras: QuerySet[Camera] | None = None) -> list[State]:
    """By default, of the cameras in use and of any other with an open event."""
    now = timezone.now()
    events = {
        one.camera_id: one
        for one in Event.objects.filter(closed_at=None).select_related("peak_frame").defer("attention")
    }
    if cameras is None:
        cameras = Camera.objects.filter(is_active=True) | Camera.objects.filter(pk__in=list(events))
    found = [State(one, events.get(one.pk), now) for one in cameras.select_related("station", "watch__frame")]
    for state in found:
        if state.event:
            state.event.camera = state.camera
    return found


def state_of(camera: Camera) -> State:
    [state] = states(Camera.objects.filter(pk=camera.pk))
    return state


@dataclass
class Situation:
    """The answer to "is anything happening?"."""

    states: list[State]

    @cached_property
    def alarms(self) -> list[Event]:
        return sorted(
            (one.event for one in self.states if one.event and one.is_alarm), key=lambda one: -one.pk
        )

    @cached_property
    def watchers(self) -> list[State]:
        return [one for one in self.states if one.camera.watches_for_storms]

    @property
    def seeing(self) -> int:
        return sum(one.can_see for one in self.watchers)

    @property
    def possible(self) -> int:
        return sum(one.key == POSSIBLE for one in self.watchers)

    @property
    def blind(self) -> list[tuple[str, int]]:
        return Counter(one.title for one in self.watchers if not one.can_see).most_common()

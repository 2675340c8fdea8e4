"""Looking for what keeps the watch from being relied on. The scheduler runs it, apart from the workers."""

import time
from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone

from webapp.monitoring import retention, troubles
from webapp.monitoring.judges import judges
from webapp.monitoring.models import Outcome, Service, Source, Trouble
from webapp.monitoring.states import FAULTS, OFFLINE, State, states
from webapp.monitoring.troubles import Finding

SILENT = timedelta(seconds=45)
# After a start, every camera's newest frame is old until it has had its turn.
GRACE_SECONDS = 45
OVERLOAD_LASTS = timedelta(minutes=1)
CONSEQUENCES = {Service.CAPTURE: "No frames are fetched.", Service.ANALYSIS: "No storm can be detected."}
DETAILS = {
    OFFLINE: "No new frame has come.",
    Outcome.FROZEN.value: "It sends the same picture again and again.",
    Outcome.UNANALYSED.value: "Its frames arrive, but are not analysed.",
}


class Watchdog:
    def __init__(self) -> None:
        self.started = time.monotonic()

    def look(self) -> None:
        running = time.monotonic() - self.started
        if running < GRACE_SECONDS:
            return
        present = [one for one in states() if one.camera.is_active]
        services = dict(_services(present))
        findings = [*services.values(), *_cameras(present, set(services), running), *_resources(present)]
        troubles.reconcile(("service", "camera", "overload", "disk", "restart"), findings)


def report_restart(worker: str, why: str) -> None:
    troubles.report(Finding(f"restart {worker}", f"The {worker} worker {why}", "It was started again."))


def _services(present: list[State]) -> Iterator[tuple[str, Finding]]:
    now, pulses = timezone.now(), Service.objects.in_bulk()
    settled = [one.camera for one in present if now - one.camera.created_at > SILENT]
    needed = {
        Service.ANALYSIS: settled,
        Service.CAPTURE: [one for one in settled if one.source != Source.PUSH],
    }
    for name in (name for name, cameras in needed.items() if cameras):
        pulse = pulses.get(name)
        if pulse is None or now - pulse.beat_at > SILENT:
            yield name, Finding(f"service {name}", f"The {name} worker is not running", CONSEQUENCES[name])
        elif pulse.fault:
            yield name, Finding(f"service {name}", f"The {name} worker is failing", pulse.fault)


def _cameras(present: list[State], down: set[str], running: float) -> Iterator[Finding]:
    """A dead worker is one trouble, and not one for each of its cameras."""
    judged = judges()
    known = set(Trouble.objects.filter(ended_at=None).values_list("key", flat=True))
    for state in (one for one in present if one.key in FAULTS):
        camera, key = state.camera, f"camera {state.camera.pk}"
        if state.key == Outcome.UNANALYSED:
            is_explained = Service.ANALYSIS in down or camera.task not in judged
        elif camera.source == Source.PUSH or camera.source == Source.FOLDER:
            is_explained = running < camera.patience.total_seconds()
        else:
            is_explained = False
        is_explained |= state.key == OFFLINE and camera.source != Source.PUSH and Service.CAPTURE in down
        if key in known or not is_explained:
            detail = (state.key == OFFLINE and camera.watch.fault) or DETAILS[state.key]
            yield Finding(key, f"{camera} is {state.title.lower()}", detail, camera)


def _resources(present: list[State]) -> Iterator[Finding]:
    drops = [one.camera.watch.dropped_at for one in present]
    if any(one and timezone.now() - one < OVERLOAD_LASTS for one in drops):
        yield Finding(
            "overload",
            "The analysis is overloaded",
            "Stale frames are dropped, and each camera's newest is analysed. Lengthen their intervals.",
        )
    if present and retention.is_disk_low():
        yield Finding("disk", "The disk is nearly full", "Old frames are removed early, but never evidence.")

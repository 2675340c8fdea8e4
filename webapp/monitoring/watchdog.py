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
BLIND_BY_DAY, BLIND_ANY_TIME, HIGH_SUN = timedelta(hours=1), timedelta(days=1), 10
BLIND = "Its picture stays dark, grey or featureless by day. Check its lens and its input."
VERBS = {
    OFFLINE: "is offline",
    Outcome.FROZEN.value: "is frozen",
    Outcome.UNANALYSED.value: "is not analysed",
}
DETAILS = {
    OFFLINE: "No new frame has come within three of its intervals.",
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
    known, judged = {one.key: one for one in Trouble.objects.filter(ended_at=None)}, judges()
    for state in (one for one in present if not one.can_see):
        camera, trouble = state.camera, known.get(key := f"camera {state.camera.pk}")
        is_faulty = state.key in FAULTS and (
            trouble or not _is_explained(state, down, running, camera.task in judged)
        )
        if is_faulty or _is_blind_by_day(state):
            detail = (state.key == OFFLINE and state.fault) or DETAILS.get(state.key, BLIND)
            yield Finding(key, f"{camera} {VERBS.get(state.key, 'cannot see')}", detail, camera)
        elif trouble and not trouble.title.endswith(VERBS[OFFLINE]):
            # Nightfall mends nothing.
            yield Finding(key, trouble.title, trouble.detail, camera)


def _is_explained(state: State, down: set[str], running: float, has_model: bool) -> bool:
    """A dead worker is one trouble, and not one for each of its cameras."""
    source = state.camera.source
    if state.key == Outcome.UNANALYSED:
        return Service.ANALYSIS in down or not has_model
    if state.key == OFFLINE and source != Source.PUSH and Service.CAPTURE in down:
        return True
    # These cannot be asked for a frame, so after a start they get their whole time.
    return source in (Source.PUSH, Source.FOLDER) and running < state.camera.patience.total_seconds()


def _is_blind_by_day(state: State) -> bool:
    """As when a recorder sends black for a lost input, or a camera sticks in infrared."""
    camera = state.camera
    if state.key not in (Outcome.DARK, Outcome.COLOURLESS, Outcome.BLOCKED):
        return False
    blind_for = state.now - (camera.watch.seen_until or camera.created_at)
    suns = [camera.sun_at(state.now - one) for one in (timedelta(), BLIND_BY_DAY)]
    return blind_for > (
        BLIND_BY_DAY if all(one is not None and one > HIGH_SUN for one in suns) else BLIND_ANY_TIME
    )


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

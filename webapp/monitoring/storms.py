"""Keeping a camera's Event rows in step with its tracker."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import Max, QuerySet

from ml.monitoring.events import Episode, Tracker
from webapp.monitoring.models import Entry, Event, Frame, Keep, Watch
from webapp.weather.readings import weather_at

EVIDENCE_EVERY = timedelta(minutes=5)


def follow(watch: Watch, frame: Frame, probability: float) -> Event | None:
    """Gives the event if its peak is new. The caller saves `watch`, in the same transaction."""
    camera = frame.camera
    tracker = Tracker.resume(camera.rule, camera.max_gap.total_seconds(), watch.tracker)
    episode = tracker.see(frame.time.timestamp(), probability)
    watch.tracker = tracker.state()
    if episode is None:
        return None
    event = camera.events.select_for_update().filter(closed_at=None).first()
    if event and event.started_at != moment(episode.start):
        event.closed_at = moment(episode.start)
        event.save()
        event.log.create(kind=Entry.Kind.END, text="After a long time without sight, a new event began.")
    if event is None or event.closed_at:
        return _open(frame, episode)
    is_peak = episode.peak_time == frame.time.timestamp() and probability > event.peak
    if is_peak:
        _set_peak(event, frame)
    event.shown_until, event.seen_until = moment(episode.end), frame.time
    if episode.closed:
        event.closed_at, event.is_cleared = frame.time, True
        event.log.create(kind=Entry.Kind.CLEAR)
    event.weather = event.weather or weather_at(camera.station, event.peak_frame.time)
    event.save()
    last_kept = event.evidence.aggregate(last=Max("time", default=event.started_at))["last"]
    if is_peak or episode.closed or frame.time - last_kept >= EVIDENCE_EVERY:
        _keep(Frame.objects.filter(pk=frame.pk), event)
    return event if is_peak else None


def explain(event: Event, attention_of: Callable[[Frame], dict[str, Any] | None]) -> None:
    if attention := attention_of(event.peak_frame):
        same_peak = Event.objects.filter(pk=event.pk, peak_frame=event.peak_frame)
        same_peak.update(attention=attention | {"mask": event.camera.mask})


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _open(frame: Frame, episode: Episode) -> Event:
    event = Event(
        camera=frame.camera, started_at=moment(episode.start), shown_until=frame.time, seen_until=frame.time
    )
    counted = frame.camera.frames.filter(time__range=(event.started_at, frame.time), storm__isnull=False)
    _set_peak(event, counted.exclude(keep=Keep.REMOVED).order_by("-storm", "time").first() or frame)
    event.save()
    _keep(counted, event)
    return event


def _set_peak(event: Event, frame: Frame) -> None:
    assert frame.storm is not None and frame.model_id is not None
    event.peak, event.peak_frame, event.model_id, event.attention = frame.storm, frame, frame.model_id, {}
    event.weather = weather_at(event.camera.station, frame.time)


def _keep(frames: QuerySet[Frame], event: Event) -> None:
    frames.exclude(keep=Keep.REMOVED).update(keep=Keep.EVIDENCE, event=event)

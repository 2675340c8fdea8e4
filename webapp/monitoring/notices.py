"""Deciding what to tell, and in which words. `delivery` sends it."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.core.templatetags.skysift import duration, in_zone, probability
from webapp.monitoring.judges import Judge
from webapp.monitoring.models import Camera, Channel, Delivery, Event, Frame, Notice, Silence, Trouble
from webapp.monitoring.states import state_of
from webapp.weather.variables import in_words

Told, Tone = Event.Told, Notice.Tone
ANNOUNCED = (Told.OPEN, Told.UNSEEN, Told.SEEN_AGAIN)
MAX_SILENCE_HOURS = 7 * 24


def tell_of_events() -> None:
    """Works from what is stored, so that neither a restart nor the end of a silence loses a notice."""
    for seen in Event.objects.filter(told__in=[one for one in Told if one != Told.ALL]).order_by("id"):
        if _next_told(seen) != seen.told:
            with transaction.atomic():
                event = Event.objects.select_for_update().get(pk=seen.pk)
                if (told := _next_told(event)) != event.told:
                    _tell(event, told)
                    Event.objects.filter(pk=event.pk).update(told=told)


def _next_told(event: Event) -> str:
    now, camera = timezone.now(), event.camera
    if event.closed_at:
        # Frames from hours ago may say that it ended, but not that all is clear now.
        is_stale = event.is_cleared and event.told in ANNOUNCED and now - event.closed_at > camera.max_gap
        return event.told if is_stale and not state_of(camera).can_see else Told.ALL
    if event.told not in ANNOUNCED:
        return event.told if event.is_false or _is_silenced(event) else Told.OPEN
    if event.is_false:
        return Told.WITHDRAWN
    if event.told == Told.UNSEEN:
        return Told.SEEN_AGAIN if now - event.shown_until <= camera.patience else event.told
    # A camera that comes and goes is not told of each time.
    is_lost = now - event.seen_until > (camera.patience if event.told == Told.OPEN else camera.max_gap)
    return Told.UNSEEN if is_lost and not _is_silenced(event) else event.told


def _is_silenced(event: Event, time: datetime | None = None) -> bool:
    return Silence.objects.in_force(time).over(event.camera_id).exists()


def _tell(event: Event, told: str) -> None:
    camera, is_announced = event.camera, event.told in ANNOUNCED
    began, until = (
        in_zone(one, camera.station.display_zone) for one in (event.started_at, event.shown_until)
    )
    lasted = f"It showed from {began} to {until}, for {duration(event.seconds)}."
    if event.is_false:
        if is_announced:
            _send(event, Tone.NEWS, f"False alarm at {camera}", "A forecaster has marked this event false.")
    elif told == Told.OPEN:
        late = f"The camera's last frame of it is from {until}. " * event.is_out_of_sight
        # What is still unsent of this camera's earlier storms would now only mislead.
        Delivery.objects.filter(due_at__isnull=False, notice__event__camera=camera).update(due_at=None)
        _send(
            event,
            Tone.ALARM,
            str(event),
            f"It began at {began}. {late}{_particulars(event)}",
            event.peak_frame,
        )
    elif told == Told.SEEN_AGAIN:
        _send(event, Tone.ALARM, f"The sandstorm at {camera} is seen again", lasted)
    elif told == Told.UNSEEN:
        why = state_of(camera).title.lower()
        body = f"The camera cannot see ({why}), so the storm may go on. It last showed at {until}."
        _send(event, Tone.WARNING, f"Sight of the sandstorm at {camera} is lost", body)
    elif not is_announced:
        if event.is_cleared and not _is_silenced(event, event.closed_at):
            body = f"{lasted} {_particulars(event)}"
            _send(event, Tone.WARNING, f"A sandstorm has passed {camera}", body, event.peak_frame)
    elif camera.events.filter(pk__gt=event.pk, closed_at=None).exists():
        # The alarm of the new one says all.
        return
    elif event.is_cleared:
        _send(event, Tone.RELIEF, f"All clear at {camera}", lasted, event.evidence.order_by("time").last())
    else:
        body = f"A forecaster closed it while the camera could not see. Its end was not observed. {lasted}"
        _send(event, Tone.NEWS, f"The event at {camera} is closed", body)


def _particulars(event: Event) -> str:
    weather = "".join(f"\n{title}: {text}" for title, text in in_words(event.weather))
    judged = f"Its probability reached {probability(event.peak)} by {Judge.numbered(event.model_id)}."
    return f"{judged}\nStation: {event.camera.station}{weather}"


def _send(event: Event, tone: str, title: str, body: str, frame: Frame | None = None) -> None:
    body = f"{body}\n{link(event.get_absolute_url())}"
    _queue(
        Notice.objects.create(event=event, frame=frame, tone=tone, title=title, body=body), gets_events=True
    )


def of_trouble(trouble: Trouble) -> None:
    address = link(trouble.camera.get_absolute_url() if trouble.camera else reverse("monitor"))
    if trouble.ended_at and trouble.absent_since:
        lasted = duration((trouble.absent_since - trouble.opened_at).total_seconds())
        tone, title, body = Tone.NEWS, f"Resolved: {trouble.title}", f"It lasted {lasted}."
    else:
        tone, title, body = Tone.WARNING, trouble.title, trouble.detail
    notice = Notice.objects.create(trouble=trouble, tone=tone, title=title, body=f"{body}\n{address}")
    _queue(notice, gets_troubles=True)


def _queue(notice: Notice, **wanting: bool) -> None:
    channels = Channel.objects.filter(**wanting)
    Delivery.objects.bulk_create(
        Delivery(notice=notice, channel=one, due_at=timezone.now()) for one in channels
    )


def link(path: str) -> str:
    return settings.PUBLIC_URL + path


def silence(camera: Camera | None, hours: float, reason: str, user: User) -> Silence:
    if not 0 < hours <= MAX_SILENCE_HOURS:
        raise InputError(f"A silence lasts up to {MAX_SILENCE_HOURS} hours.")
    until = timezone.now() + timedelta(hours=hours)
    return Silence.objects.create(camera=camera, until=until, reason=reason, created_by=user)


def lift(silence: Silence) -> None:
    Silence.objects.in_force().filter(pk=silence.pk).update(until=timezone.now())

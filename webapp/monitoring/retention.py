"""Removing pictures that are past their time. Rows, evidence and the datasets' copies are never touched."""

import shutil
import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from webapp.monitoring.frames import with_pictures
from webapp.monitoring.models import Camera, Frame, Keep, Outcome, Watch

LOW_BYTES = 2 * 2**30
AT_ONCE, SECONDS_PER_TURN = 500, 10
# Those that may yet become an event's evidence.
ALWAYS_KEPT = timedelta(minutes=15)


def is_disk_low() -> bool:
    return shutil.disk_usage(settings.MEDIA_ROOT).free < LOW_BYTES


def prune() -> None:
    now, deadline = timezone.now(), time.monotonic() + SECONDS_PER_TURN
    for camera in Camera.objects.order_by("?"):
        while time.monotonic() < deadline and _prune(camera, now):
            pass
    while time.monotonic() < deadline and is_disk_low() and _make_room(now):
        pass


def _prune(camera: Camera, now: datetime) -> int:
    own = _spare().filter(camera=camera).order_by("time")
    every_until = now - timedelta(hours=camera.keep_hours)
    brief = list(own.filter(keep=Keep.BRIEF, time__lt=every_until)[:AT_ONCE])
    hourly = _first_of_each_hour(camera, brief)
    Frame.objects.filter(pk__in=hourly, keep=Keep.BRIEF).update(keep=Keep.HOURLY)
    expired = own.filter(keep=Keep.HOURLY, time__lt=min(now - timedelta(days=camera.keep_days), every_until))
    return len(hourly) + _remove([*(one for one in brief if one.pk not in hourly), *expired[:AT_ONCE]])


def _first_of_each_hour(camera: Camera, frames: list[Frame]) -> set[int]:
    if not frames:
        return set()
    span = (_hour(frames[0].time), frames[-1].time + timedelta(hours=1))
    kept = with_pictures().filter(camera=camera, keep=Keep.HOURLY, time__range=span)
    served = set(map(_hour, kept.values_list("time", flat=True)))
    firsts = {_hour(one.time): one.pk for one in reversed(frames)}
    return {pk for hour, pk in firsts.items() if hour not in served}


def _hour(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)


def _make_room(now: datetime) -> int:
    """The oldest of the many go first, and the hourly ones only after them."""
    old = _spare().filter(time__lt=now - ALWAYS_KEPT).order_by("time")
    return _remove(
        list(old.filter(keep=Keep.BRIEF)[:AT_ONCE]) or list(old.filter(keep=Keep.HOURLY)[:AT_ONCE])
    )


def _spare() -> QuerySet[Frame]:
    """Not the picture on the wall, which shows what a dead camera saw last."""
    on_the_wall = Watch.objects.exclude(frame=None).values("frame")
    return with_pictures().exclude(outcome=Outcome.WAITING).exclude(pk__in=on_the_wall)


def _remove(frames: list[Frame]) -> int:
    if not frames:
        return 0
    rows = Frame.objects.filter(pk__in=[one.pk for one in frames], keep__in=(Keep.BRIEF, Keep.HOURLY))
    # Under the lock, none can become evidence. The files go first, as a full disk takes no writes.
    with transaction.atomic():
        paths = [one.file_path for one in rows.select_for_update()]
        for path in paths:
            path.unlink(missing_ok=True)
        rows.update(keep=Keep.REMOVED)
    today = f"{timezone.now():%Y-%m-%d}"
    for folder in {path.parent for path in paths if path.parent.name != today}:
        with suppress(OSError):
            folder.rmdir()
    return len(paths)

"""Which waiting frames to analyse next, and which to give up."""

import time
from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from webapp.core.database import in_portions
from webapp.monitoring import days
from webapp.monitoring.models import Frame, Outcome, Watch

# A burst smaller than this is worked off whole, however long the model took to load.
MAX_BACKLOG = 64
STALE = timedelta(seconds=3)


class Waiting(NamedTuple):
    time: datetime
    pk: int
    camera: int
    arrived_at: datetime


class Backlog:
    def __init__(self) -> None:
        self.last_turns: dict[int, float] = defaultdict(float)

    def next_frames(self, count: int) -> list[Frame]:
        """Cameras take turns, so that one which floods the queue starves no other."""
        waiting = Frame.objects.filter(outcome=Outcome.WAITING)
        rows = sorted(map(Waiting._make, waiting.values_list(*Waiting._fields)))
        if len(rows) > MAX_BACKLOG:
            newest, cut_off = {row.camera: row.pk for row in rows}, timezone.now() - STALE
            stale = {row.pk for row in rows if row.pk != newest[row.camera] and row.arrived_at < cut_off}
            _drop(sorted(stale))
            rows = [row for row in rows if row.pk not in stale]
        ranks: dict[int, int] = defaultdict(int)
        order = []
        for row in rows:
            ranks[row.camera] += 1
            order.append((ranks[row.camera], self.last_turns[row.camera], row.pk))
        chosen = Frame.objects.filter(pk__in=[pk for _, _, pk in sorted(order)[:count]])
        frames = list(chosen.select_related("camera__station").order_by("time", "pk"))
        self.last_turns.update({frame.camera_id: time.monotonic() for frame in frames})
        return frames


def _drop(ids: list[int]) -> None:
    for portion in in_portions(ids):
        with transaction.atomic():
            stale = Frame.objects.filter(pk__in=portion)
            stale.update(outcome=Outcome.DROPPED)
            days.add(stale)
            Watch.objects.filter(camera__in=stale.values("camera")).update(dropped_at=timezone.now())

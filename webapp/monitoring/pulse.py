"""Signs of life from the capture and the analysis."""

import time

from django.utils import timezone

from webapp.monitoring.models import Service

BEAT_SECONDS = 3


class Pulse:
    """Beat from the working loop itself: a thread of its own would go on beating while the work hangs."""

    def __init__(self, name: str) -> None:
        self.name, self.due, self.fault = name, 0.0, ""

    def beat(self, fault: str = "") -> None:
        if time.monotonic() >= self.due or fault != self.fault:
            Service.objects.update_or_create(
                name=self.name, defaults={"beat_at": timezone.now(), "fault": fault}
            )
            self.due, self.fault = time.monotonic() + BEAT_SECONDS, fault

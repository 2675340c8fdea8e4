"""The capture and the analysis, which the scheduler runs while there are cameras for them."""

import logging
import subprocess
import time
from datetime import datetime
from typing import NamedTuple

from webapp.core.processes import kill_group, spawn
from webapp.monitoring.models import Camera, Service, Source
from webapp.monitoring.watchdog import report_restart

logger = logging.getLogger(__name__)

# Long enough for a first start to download its weights.
HUNG_SECONDS = 600
HUNG_SECONDS_ONCE_WORKING = 180


class Child(NamedTuple):
    process: subprocess.Popen[bytes]
    beat: datetime | None
    deadline: float


class LocalWatchers:
    def __init__(self) -> None:
        self.children: dict[str, Child] = {}

    def keep_running(self) -> None:
        sources = set(Camera.objects.filter(is_active=True).order_by().values_list("source", flat=True))
        beats = dict(Service.objects.values_list("name", "beat_at"))
        for name, is_needed in ((Service.ANALYSIS, sources), (Service.CAPTURE, sources - {Source.PUSH})):
            child, beat = self.children.get(name), beats.get(name)
            if child is None:
                if is_needed:
                    self._launch(name, beat)
            elif child.process.poll() is not None or (
                beat == child.beat and time.monotonic() > child.deadline
            ):
                why = "hung" if child.process.returncode is None else "died"
                logger.warning("The %s worker %s, and is started again.", name, why)
                kill_group(child.process)
                self._launch(name, beat)
                report_restart(name, why)
            elif beat != child.beat:
                self.children[name] = Child(child.process, beat, time.monotonic() + HUNG_SECONDS_ONCE_WORKING)

    def close(self) -> None:
        for child in self.children.values():
            kill_group(child.process)

    def _launch(self, name: str, beat: datetime | None) -> None:
        self.children[name] = Child(
            spawn("run_watch", name, own_group=True), beat, time.monotonic() + HUNG_SECONDS
        )

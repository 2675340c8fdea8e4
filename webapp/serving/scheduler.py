import logging
import threading
from collections.abc import Callable
from functools import wraps
from itertools import count

from django.conf import settings

from webapp.core.database import refresh_statistics
from webapp.demo.cameras import DemoCameras
from webapp.demo.steps import deploy_first_models
from webapp.jobs.queue import send_waiting
from webapp.jobs.sweeper import Sweeper
from webapp.monitoring.delivery import Courier
from webapp.monitoring.deployments import score_new_images
from webapp.monitoring.health import look_for_drift
from webapp.monitoring.notices import tell_of_events
from webapp.monitoring.retention import prune
from webapp.monitoring.watchdog import Watchdog
from webapp.probe.upkeep import refresh_probes

logger = logging.getLogger(__name__)

TICK_SECONDS = 1

Duty = Callable[[], None]


def run_scheduler(stop: threading.Event, *extra_duties: Duty) -> None:
    # In a thread of their own, so that no alarm waits for them.
    chores = [_every(30, prune), _every(600, refresh_statistics), _every(600, look_for_drift)]
    chores += [DemoCameras().send_frames] if settings.DEMO else []
    threading.Thread(target=_keep_doing, args=(chores, stop), daemon=True).start()
    duties = [*extra_duties, tell_of_events, _every(3, Watchdog().look), Courier().dispatch, Sweeper().sweep]
    duties += [deploy_first_models] if settings.DEMO else []
    duties += [refresh_probes] if settings.PROBE else []
    _keep_doing([*duties, score_new_images, send_waiting], stop)


def _keep_doing(duties: list[Duty], stop: threading.Event) -> None:
    while not stop.wait(TICK_SECONDS):
        for duty in duties:
            try:
                duty()
            except Exception:
                # A busy database or a full disk passes, and the next tick tries again.
                logger.exception("The scheduler could not run %s.", duty.__name__)


def _every(period: int, duty: Duty) -> Duty:
    ticks = count(1)

    @wraps(duty)
    def now_and_then() -> None:
        if next(ticks) % period == 0:
            duty()

    return now_and_then

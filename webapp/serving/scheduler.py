import logging
from collections.abc import Callable
from functools import wraps
from itertools import count
from threading import Event

from django.conf import settings

from webapp.core.database import refresh_statistics
from webapp.demo.steps import deploy_first_models
from webapp.jobs.queue import send_waiting
from webapp.jobs.sweeper import Sweeper
from webapp.monitoring.deployments import score_new_images
from webapp.probe.upkeep import refresh_probes

logger = logging.getLogger(__name__)

TICK_SECONDS = 1
SELDOM_TICKS = 600


def run_scheduler(stop: Event, *extra_duties: Callable[[], None]) -> None:
    duties = [*extra_duties, Sweeper().sweep, _seldom(refresh_statistics)]
    duties += [deploy_first_models] if settings.DEMO else []
    duties += [refresh_probes] if settings.PROBE else []
    while not stop.wait(TICK_SECONDS):
        for duty in (*duties, score_new_images, send_waiting):
            try:
                duty()
            except Exception:
                # A busy database or a full disk passes, and the next tick tries again.
                logger.exception("The scheduler could not run %s.", duty.__name__)


def _seldom(duty: Callable[[], None]) -> Callable[[], None]:
    ticks = count(1)

    @wraps(duty)
    def now_and_then() -> None:
        if next(ticks) % SELDOM_TICKS == 0:
            duty()

    return now_and_then

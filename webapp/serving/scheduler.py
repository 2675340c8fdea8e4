import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import wraps
from itertools import count

from django.conf import settings
from filelock import FileLock, Timeout

from ml.errors import InputError
from webapp.core.database import refresh_statistics
from webapp.core.outages import DATABASE_ERRORS, cause_of, warn_rarely
from webapp.demo.cameras import DemoCameras
from webapp.demo.steps import deploy_first_models
from webapp.jobs.queue import doubt_messages, send_waiting
from webapp.jobs.sweeper import Sweeper
from webapp.jobs.workers import BEAT_SECONDS, SCHEDULER, Presence, sign_off
from webapp.monitoring.delivery import Courier
from webapp.monitoring.deployments import score_new_images
from webapp.monitoring.health import look_for_drift
from webapp.monitoring.notices import tell_of_events
from webapp.monitoring.retention import prune
from webapp.monitoring.watchdog import Watchdog
from webapp.probe.upkeep import refresh_probes
from webapp.safekeeping.checking import NewResults
from webapp.safekeeping.purging import purge_deleted
from webapp.samples.station_data import resume_changes
from webapp.serving.watchers import LocalWatchers

logger = logging.getLogger(__name__)

TICK_SECONDS = 1

Duty = Callable[[], object]


@contextmanager
def sole_right() -> Iterator[None]:
    """Two schedulers would send each notice twice."""
    try:
        lock = FileLock(settings.DATA_DIR / "serve.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"skysift is already running on the data folder {settings.DATA_DIR}.") from None
    with lock:
        yield


def run(stop: threading.Event, *extra_duties: Duty) -> None:
    # In a thread of their own, so that no alarm waits for them.
    chores = [_every(30, prune), _every(600, refresh_statistics), _every(600, look_for_drift)]
    chores += [
        _every(60, purge_deleted),
        _every(60, NewResults().record_checksums),
        _every(30, resume_changes),
    ]
    chores += [DemoCameras().send_frames] if settings.DEMO else []
    # And these wait for a broker that is down.
    dispatch = [_every(10, doubt_messages), send_waiting]
    for own in (chores, dispatch):
        threading.Thread(target=_keep_doing, args=(own, stop), daemon=True).start()
    presence, sweeper = Presence(SCHEDULER, SCHEDULER), Sweeper()

    def beat_and_sweep() -> None:
        presence.beat()
        sweeper.sweep()

    with closing(LocalWatchers()) as watchers:
        duties = [*extra_duties, watchers.keep_running, _every(BEAT_SECONDS, beat_and_sweep)]
        duties += [tell_of_events, _every(3, Watchdog().look), Courier().dispatch]
        duties += [deploy_first_models] if settings.DEMO else []
        duties += [refresh_probes] if settings.PROBE else []
        with suppress(*DATABASE_ERRORS):
            presence.beat()
        _keep_doing([*duties, score_new_images], stop)
    with suppress(*DATABASE_ERRORS):
        sign_off(SCHEDULER)


def _keep_doing(duties: list[Duty], stop: threading.Event) -> None:
    while not stop.wait(TICK_SECONDS):
        for duty in duties:
            try:
                duty()
            except Exception as error:
                # The next tick tries again.
                if outage := cause_of(error):
                    warn_rarely(f"The scheduler waits. {outage}")
                else:
                    logger.exception("The scheduler could not run %s.", duty.__name__)


def _every(period: int, duty: Duty) -> Duty:
    ticks = count(1)

    @wraps(duty)
    def now_and_then() -> None:
        if next(ticks) % period == 0:
            duty()

    return now_and_then

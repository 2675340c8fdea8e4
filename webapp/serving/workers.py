"""The Celery workers that `serve` keeps running beside the web server."""

import logging
import subprocess

from django.conf import settings

from webapp.celery import app
from webapp.core.processes import kill_group, spawn
from webapp.jobs.kinds import QUEUES
from webapp.jobs.models import Job, Status
from webapp.jobs.sweeper import recover_jobs_of
from webapp.jobs.workers import sign_off
from webapp.monitoring.watchdog import report_restart

logger = logging.getLogger(__name__)


class LocalWorkers:
    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def rebuild_broker(self) -> None:
        """The SQLite broker keeps every delivered message and loses running ones."""
        if settings.BROKER_URL:
            return
        for path in settings.DATA_DIR.glob(f"{settings.LOCAL_BROKER_FILE.name}*"):
            path.unlink()
        Job.objects.filter(status=Status.QUEUED).update(is_sent=False)
        with app.connection_for_write() as connection:
            for queue in QUEUES:
                # Done here once, or the workers would race to create the broker's tables.
                app.amqp.queues[queue].bind(connection.default_channel).declare()

    def start(self) -> None:
        for queue in QUEUES:
            self._launch(queue)

    def replace_dead(self) -> None:
        for queue, process in self.processes.items():
            if process.poll() is not None:
                logger.warning(
                    "The %s worker ended with code %s, and is started again.", queue, process.returncode
                )
                kill_group(process)
                self._launch(queue)
                report_restart(queue, "died")

    def close(self) -> None:
        """Jobs publish all or nothing, so there is no need to wait for them."""
        for process in self.processes.values():
            kill_group(process)
        for queue in self.processes:
            sign_off(_name(queue))
            recover_jobs_of(_name(queue), crashed=False)

    def _launch(self, queue: str) -> None:
        self.processes[queue] = spawn("run_worker", queue, "--name", _name(queue), own_group=True)


def _name(queue: str) -> str:
    return f"{queue}@local"

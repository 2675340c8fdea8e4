"""The Celery workers that `serve` keeps running beside the web server."""

import logging
import subprocess

from webapp.core.processes import kill_group, spawn
from webapp.jobs.kinds import QUEUES
from webapp.jobs.sweeper import recover_jobs_of
from webapp.jobs.workers import sign_off
from webapp.monitoring.watchdog import report_restart

logger = logging.getLogger(__name__)


class LocalWorkers:
    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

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

"""The one way to run a job, in a worker or in a command."""

import logging
import pkgutil
import signal
import subprocess
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import OperationalError, connection, transaction
from django.utils import timezone

from ml.errors import InputError
from ml.progress import Progress
from webapp.core.processes import spawn
from webapp.jobs.claim import Claim, Stopped
from webapp.jobs.kinds import KINDS, LONG
from webapp.jobs.models import COMMAND_LINE, Job, Status
from webapp.jobs.sweeper import MAX_RESTARTS, recover

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 3


def run_queued(job_id: int, worker: str) -> None:
    claim = Claim.take(job_id, worker)
    if claim is None:
        return
    with _heartbeat(claim):
        if claim.job.queue == LONG:
            _run_in_child(claim)
        else:
            run_handler(claim)


def run_here(job: Job, echo: Progress) -> Job:
    """Run a draft in this process. It shows on the jobs page, but no worker can take it."""
    with transaction.atomic():
        job.save()
        claim = Claim.take(job.pk, COMMAND_LINE)
    assert claim is not None
    claim.echo = echo
    with _heartbeat(claim):
        run_handler(claim)
    job.refresh_from_db()
    if job.status != Status.SUCCEEDED:
        raise InputError(job.error or "The job was cancelled.")
    return job


def run_handler(claim: Claim) -> None:
    job = claim.job
    try:
        job.scratch.mkdir(parents=True, exist_ok=True)
        pkgutil.resolve_name(KINDS[job.kind].handler)(claim)
    except Stopped:
        pass
    except InputError as error:
        claim.end(Status.FAILED, str(error))
    except Exception as error:
        job.log.create(text=traceback.format_exc())
        claim.end(Status.FAILED, f"{type(error).__name__}: {error}")
    finally:
        claim.end(Status.CANCELLED)


def _run_in_child(claim: Claim) -> None:
    with spawn("run_job", str(claim.job.pk), str(claim.job.claims)) as child:
        while child.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                child.wait(timeout=0.5)
            if not claim.wanted.exists():
                child.kill()
                child.wait()
    can_resume = claim.job.kept.exists() and claim.job.crashes < MAX_RESTARTS
    if claim.wanted.exists() and child.returncode == -signal.SIGKILL and can_resume:
        recover(claim.job)
    elif claim.wanted.exists():
        claim.end(Status.FAILED, _cause_of_death(child.returncode))
    claim.end(Status.CANCELLED)


def _cause_of_death(code: int) -> str:
    if code == -signal.SIGKILL:
        return "The job's process was killed, most likely because the machine ran out of memory."
    return f"The job's process ended with code {code}. The server's output may say why."


@contextmanager
def _heartbeat(claim: Claim) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            try:
                claim.held.update(heartbeat_at=timezone.now())
            except OperationalError as error:
                logger.warning("Job %s missed a heartbeat: %s", claim.job.pk, error)
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()

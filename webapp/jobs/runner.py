"""The one way to run a job, in a worker or in a command."""

import os
import pkgutil
import shutil
import signal
import subprocess
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.db import connection, transaction
from django.utils import timezone

from ml.errors import InputError
from ml.progress import Progress
from webapp.core.commands import INTERRUPTED
from webapp.core.outages import DATABASE_AWAY, DATABASE_ERRORS, DISK_FULL, cause_of, patiently, warn_rarely
from webapp.core.processes import STOP_SIGNALS, spawn
from webapp.jobs.claim import Claim, Stopped
from webapp.jobs.kinds import KINDS, LONG
from webapp.jobs.models import COMMAND_LINE, Job, Status
from webapp.jobs.sweeper import MAX_RESTARTS, SILENT_SECONDS, recover

HEARTBEAT_SECONDS = 3
PATIENCE_SECONDS = SILENT_SECONDS * 0.75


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
    except Exception as error:
        # If this gives up, the job is left to the sweeper, with its files.
        patiently(partial(_fail, claim, error, cause_of(error)), PATIENCE_SECONDS)
    except BaseException:
        claim.end(Status.CANCELLED)
        raise
    patiently(partial(claim.end, Status.CANCELLED), PATIENCE_SECONDS)


def _fail(claim: Claim, error: Exception, outage: str) -> None:
    if outage == DATABASE_AWAY and claim.job.worker != COMMAND_LINE:
        if claim.held.exists():
            recover(claim.job, why=f"The database was away ({str(error).strip()})")
    elif isinstance(error, InputError) and outage != DISK_FULL:
        claim.end(Status.FAILED, str(error))
    else:
        if outage == DISK_FULL and claim.held.exists():
            shutil.rmtree(claim.job.kept, ignore_errors=True)
        claim.end(Status.FAILED, outage or f"{type(error).__name__}: {error}")
        claim.job.log.create(text="".join(traceback.format_exception(error)))


def _run_in_child(claim: Claim) -> None:
    with spawn("run_job", str(claim.job.pk), str(claim.job.claims)) as child:
        try:
            # Cut off for longer, this worker would soon be presumed dead, and the job would run twice.
            while child.returncode is None and patiently(claim.wanted.exists, PATIENCE_SECONDS):
                with suppress(subprocess.TimeoutExpired):
                    child.wait(timeout=0.5)
        finally:
            child.kill()
    patiently(partial(_after_child, claim, child.returncode), PATIENCE_SECONDS)


def _after_child(claim: Claim, code: int) -> None:
    can_resume = claim.job.kept.exists() and claim.job.crashes < MAX_RESTARTS
    if not claim.wanted.exists():
        claim.end(Status.CANCELLED)
    elif code == INTERRUPTED or -code in STOP_SIGNALS:
        recover(claim.job, crashed=False)
    elif code == os.EX_TEMPFAIL:
        recover(claim.job, why="The database was away")
    elif code == -signal.SIGKILL and can_resume:
        recover(claim.job)
    else:
        claim.end(Status.FAILED, _cause_of_death(code))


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
            except DATABASE_ERRORS as error:
                warn_rarely(f"Job {claim.job.pk} missed a heartbeat. {cause_of(error)}")
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()

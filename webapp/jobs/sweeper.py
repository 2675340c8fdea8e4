"""Recovering jobs whose worker has died."""

import time
from datetime import datetime

from webapp.jobs.claim import Claim
from webapp.jobs.models import COMMAND_LINE, Job, Status

SILENT_SECONDS, LONGEST_STEP = 60, 10
MAX_RESTARTS = 2
DEATHS = "Its machine may be short of memory, or keep losing the database."


class Sweeper:
    """Call `sweep` after each write that succeeds: while nobody can write, no job can beat.

    It times silence on its own monotonic clock, so a laptop's sleep or a skewed clock restarts nothing.
    """

    def __init__(self) -> None:
        self.silences: dict[tuple[int, datetime | None], float] = {}
        self.last = time.monotonic()

    def sweep(self) -> None:
        passed, self.last = min(time.monotonic() - self.last, LONGEST_STEP), time.monotonic()
        running = {(job.pk, job.heartbeat_at): job for job in Job.objects.filter(status=Status.RUNNING)}
        self.silences = {beat: self.silences.get(beat, -passed) + passed for beat in running}
        for beat, job in running.items():
            if self.silences[beat] >= SILENT_SECONDS:
                recover(job)


def recover_jobs_of(worker: str, crashed: bool) -> int:
    jobs = Job.objects.filter(status=Status.RUNNING, worker=worker)
    for job in jobs:
        recover(job, crashed)
    return len(jobs)


def recover(job: Job, crashed: bool = True, why: str = "The worker stopped") -> None:
    """Queue a job again. Stopping the server on purpose does not count against it."""
    claim = Claim(job)
    if job.worker == COMMAND_LINE:
        claim.end(Status.FAILED, "The command that ran this job was ended.")
    elif crashed and job.crashes >= MAX_RESTARTS:
        claim.end(Status.FAILED, f"The worker died {job.crashes + 1} times while running this job. {DEATHS}")
    else:
        job.log.create(text=f"{why}, so the job {'goes on' if job.kept.exists() else 'starts again'}.")
        claim.put_back(crashes=job.crashes + crashed)

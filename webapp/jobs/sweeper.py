"""Recovering jobs whose worker has died."""

import time
from datetime import datetime

from webapp.jobs.claim import Claim
from webapp.jobs.models import COMMAND_LINE, Job, Status

SILENT_SECONDS = 60
MAX_RESTARTS = 2
DEATHS = "Its machine may be short of memory, or keep losing the database."


class Sweeper:
    """Times silence on its own monotonic clock, so a laptop's sleep or a skewed clock restarts nothing."""

    def __init__(self) -> None:
        self.first_seen: dict[tuple[int, datetime | None], float] = {}

    def sweep(self) -> None:
        now = time.monotonic()
        # While the database is away nobody can beat, so the count starts again after it.
        earlier, self.first_seen = self.first_seen, {}
        running = {(job.pk, job.heartbeat_at): job for job in Job.objects.filter(status=Status.RUNNING)}
        self.first_seen = {beat: earlier.get(beat, now) for beat in running}
        for beat, job in running.items():
            if now - self.first_seen[beat] >= SILENT_SECONDS:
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

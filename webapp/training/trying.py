"""Asking a model about pictures that belong to no dataset. A worker answers, and nothing is kept."""

import math
import threading
import time
from collections.abc import Sequence
from typing import Any

from django.core.files import File

from ml.errors import InputError
from ml.training.examples import Weather
from webapp.accounts.models import User
from webapp.core.names import printable
from webapp.jobs import queue
from webapp.jobs.models import Job, Status
from webapp.training.models import ModelVersion

PATIENCE_SECONDS, POLL_SECONDS = 90, 0.02
# Each request that waits holds one of the server's eight threads.
_places = threading.Semaphore(4)


class NoAnswer(InputError):
    """The request was sound, but no worker took it."""


def try_pictures(
    version: ModelVersion, files: Sequence[File], weather: Weather, user: User
) -> dict[str, Any]:
    """Gives `results` and `rejected`, each in the order of `files`."""
    if not all(value is None or math.isfinite(value) for value in weather.values()):
        raise InputError("The weather must be given in finite numbers.")
    if not _places.acquire(blocking=False):
        raise NoAnswer("Too many requests are waiting for a prediction. Try again in a moment.")
    try:
        return _ask_a_worker(version, files, weather, user)
    finally:
        _places.release()


def _ask_a_worker(
    version: ModelVersion, files: Sequence[File], weather: Weather, user: User
) -> dict[str, Any]:
    parameters = {
        "model": version.pk,
        "weather": weather,
        "names": [printable(one.name or "") for one in files],
    }
    draft = queue.draft("try_pictures", f"Try pictures on {version}", parameters, user)
    job = queue.enqueue_with_files(draft, {str(number): file for number, file in enumerate(files)})
    deadline = time.monotonic() + PATIENCE_SECONDS + len(files)
    while job.is_active and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        job.refresh_from_db()
    if job.is_active:
        queue.cancel(job)
        raise NoAnswer("No worker has answered. An admin can see on the jobs page what it is doing.")
    if job.status != Status.SUCCEEDED:
        raise InputError(job.error or "The job was cancelled.")
    Job.objects.filter(pk=job.pk).delete()
    return job.result

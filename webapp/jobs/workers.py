"""Which workers are alive, on any machine."""

import os
import shutil
import socket
import subprocess
from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now

from ml.machine import cores
from webapp.jobs.models import Job, Status, Worker

SCHEDULER = "scheduler"
BEAT_SECONDS = 5
FORGOTTEN = timedelta(hours=1)


class Presence:
    """Times are the database's, as the machines' clocks may differ."""

    def __init__(self, name: str, duty: str) -> None:
        self.name, self.facts = name, {"duty": duty, "host": socket.gethostname(), "device": _device()}

    def beat(self) -> None:
        if not Worker.objects.filter(name=self.name).update(beat_at=Now(), **self.facts):
            Worker.objects.filter(beat_at__lt=Now() - FORGOTTEN).delete()
            Worker.objects.create(name=self.name, beat_at=Now(), **self.facts)


def own_name(duty: str) -> str:
    return f"{duty}.{os.getpid()}@{socket.gethostname()}"


def sign_off(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def idle() -> QuerySet[Worker]:
    return Worker.objects.alive().exclude(name__in=Job.objects.filter(status=Status.RUNNING).values("worker"))


def _device() -> str:
    """From the driver's own program, as torch would cost each idle worker 400 MB."""
    if shutil.which("nvidia-smi") and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1"):
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        answer = subprocess.run(query, capture_output=True, text=True)
        if answer.returncode == 0 and answer.stdout:
            return ", ".join(answer.stdout.splitlines())[:250]
    return f"CPU, {cores()} cores"

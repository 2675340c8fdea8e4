"""Handing an uploaded video to a worker."""

from django.core.files import File

from ml.tasks import SANDSTORM
from webapp.accounts.models import User
from webapp.core.names import printable
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.monitoring.judges import judges
from webapp.monitoring.models import VideoScan

UPLOADED = "video"


def launch_scan(file: File, user: User) -> VideoScan:
    """With the model that judges the cameras."""
    name = printable(file.name or "video")[:250]

    def add_row(job: Job) -> None:
        VideoScan.objects.create(name=name, job=job, model_id=judges()[SANDSTORM.key].model_id)

    job = queue.enqueue_with_files(
        queue.draft("scan_video", f"Scan {name}", {}, user), {UPLOADED: file}, add_row
    )
    return VideoScan.objects.get(job=job)

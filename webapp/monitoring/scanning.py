"""The job that scans an uploaded video. It runs in a worker, never in the web process."""

from uuid import uuid4

from ml.monitoring.events import Rule
from ml.monitoring.scanning import scan_video
from webapp.core.storage import store_folder
from webapp.jobs.claim import Claim
from webapp.monitoring.judges import Judge
from webapp.monitoring.loading import model_of
from webapp.monitoring.models import VideoScan
from webapp.monitoring.videos import UPLOADED


def scan_upload(claim: Claim) -> None:
    row, folder = VideoScan.objects.get(job=claim.job), claim.job.scratch / "frames"
    judge = Judge.numbered(row.model_id)
    scan = scan_video(claim.job.kept / UPLOADED, model_of(judge), Rule(), progress=claim.progress)
    folder.mkdir()
    for number, kept in enumerate(scan.frames.values()):
        (folder / f"{number}.jpg").write_bytes(kept.jpeg)
    row.result, row.frames, row.folder = scan.described(), list(scan.frames), f"videos/{uuid4()}"
    for event in row.result["events"]:
        event["attention"] = judge.describe_attention(scan.frames[event["peak_s"]].attention)
    with claim.finishing() as outcome:
        row.save()
        store_folder(folder, row.folder)
        outcome.update(url=row.get_absolute_url())

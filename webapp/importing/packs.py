"""Importing a large zip or video as a job, which shows its progress and outlasts the request."""

from dataclasses import replace

from django.core.files import File

from webapp.core.names import printable
from webapp.importing.files import Incoming
from webapp.importing.images import Destination, Importer, import_images
from webapp.jobs import queue
from webapp.jobs.claim import Claim
from webapp.jobs.models import Job

UPLOADED = "pack"
MAX_LISTED = 100_000


def launch_pack(file: File, path: str, to: Destination) -> Job:
    Importer(to)  # It refuses bad settings.
    path = printable(path.replace("\\", "/"))
    parameters = {"path": path, "to": vars(replace(to, user=None))}
    job = queue.draft("import_pack", f"Import {path} into {to.dataset}", parameters, to.user)
    return queue.enqueue_with_files(job, {UPLOADED: file})


def import_pack(claim: Claim) -> None:
    job, files = claim.job, list[dict[str, str]]()

    def note(facts: dict[str, str]) -> None:
        if len(files) < MAX_LISTED:
            files.append(facts)

    to = Destination(**job.parameters["to"] | {"user": job.created_by})
    report = import_images([Incoming(job.parameters["path"], job.kept / UPLOADED)], to, claim.progress, note)
    with claim.finishing() as outcome:
        outcome.update(vars(report), files=files)

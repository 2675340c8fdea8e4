"""A study: in one process on one machine, or as a job for each row on a team's workers."""

from dataclasses import replace
from typing import Any

from django.conf import settings

from ml.device import device_name
from ml.progress import Step
from ml.studies.running import distinct_rows, outcome, run_row, run_study, tabulate, unmeasured
from ml.training.run import RunConfig
from webapp.jobs import queue
from webapp.jobs.claim import Claim
from webapp.jobs.models import Job
from webapp.training.models import Snapshot, Study
from webapp.training.run_inputs import config_of, items_of, splits_of


def study(claim: Claim) -> None:
    job, only = claim.job, claim.job.parameters["only"]
    snapshot = Snapshot.objects.get(pk=job.parameters["snapshot"])
    config, parts = config_of(job, snapshot), list(job.parts.order_by("pk"))
    if claim.can_spread and not parts and len(drafts := _drafts(job, config)) > 1:
        claim.spread(drafts)
    splits = splits_of(items_of(snapshot))
    if parts:
        rows = {part.parameters["row"]: _result_of(part) for part in parts}
        devices = " and ".join(sorted({part.result["device"] for part in parts if part.result}))
        results = tabulate(config_of(parts[0], snapshot), only, splits, rows, devices)
    else:
        results = run_study(config, only, splits, claim.progress)
    with claim.finishing() as published:
        done = Study.objects.create(snapshot=snapshot, job=job, paper=config.network, results=results)
        published.update(study=done.pk, url=done.get_absolute_url())


def study_row(claim: Claim) -> None:
    parameters = claim.job.parameters
    snapshot = Snapshot.objects.get(pk=parameters["snapshot"])
    config = replace(config_of(claim.job, snapshot), cache_file=settings.ENCODING_CACHE)
    row = distinct_rows(config.network, parameters["only"])[parameters["row"]]
    result = run_row(config, row, splits_of(items_of(snapshot)), claim.progress)
    claim.progress(Step(1, row.title, log=f"{row.title}: {outcome(result)}"))
    with claim.finishing() as published:
        published.update(row=result, device=device_name())


def _drafts(job: Job, config: RunConfig) -> list[Job]:
    # Settled here, or each worker would choose a preset for its own hardware.
    shared = job.parameters | {"preset": config.chosen_preset}
    return [
        queue.draft("study_row", f"{row.title}, for study job {job.pk}", shared | {"row": identity})
        for identity, row in distinct_rows(config.network, shared["only"]).items()
    ]


def _result_of(part: Job) -> dict[str, Any]:
    return part.result.get("row") or unmeasured(part.error or "Its job was cancelled.")

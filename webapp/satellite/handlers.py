"""Runs in a worker, never in the web process."""

from dataclasses import asdict
from uuid import uuid4

from ml.cloud_removal import scenes as rasters
from ml.cloud_removal.outputs import FILLED
from ml.cloud_removal.pipeline import remove_clouds
from webapp.core.storage import store_folder
from webapp.jobs.claim import Claim
from webapp.satellite import pictures
from webapp.satellite.models import Reconstruction, Scene


def reconstruct(claim: Claim) -> None:
    job, out = claim.job, claim.job.scratch / "result"
    target = Scene.objects.get(pk=job.parameters["target"])
    references = list(Scene.objects.filter(pk__in=job.parameters["references"]))
    first, *others = (rasters.Scene(scene.path, scene.mask_path) for scene in (target, *references))
    summary = remove_clouds(first, others, out, job.parameters["method"], progress=claim.progress)
    for name, path in (("cloudy.png", target.path), ("filled.png", out / FILLED)):
        (out / name).write_bytes(pictures.png(path, pictures.VIEWER_SIDE, stretch_like=out / FILLED))
    with claim.finishing() as outcome:
        result = Reconstruction.objects.create(
            target=target,
            job=job,
            method=job.parameters["method"],
            folder=f"reconstructions/{uuid4()}",
            summary=asdict(summary),
        )
        result.references.set(references)
        store_folder(out, result.folder)
        outcome.update(reconstruction=result.pk, url=result.get_absolute_url())

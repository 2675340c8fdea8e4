"""Launching cloud removal."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction

from ml.cloud_removal.methods import DEFAULT_METHOD
from ml.errors import InputError
from webapp.accounts.models import User
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.satellite.models import Reconstruction, Scene, Site


@dataclass
class Launched:
    jobs: list[Job] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)


def launch(
    target: Scene, references: Sequence[Scene] | None, user: User | None, method: str = DEFAULT_METHOD
) -> Job:
    """With None for `references`, the job takes the proposed ones."""
    if target.is_overcast:
        raise InputError(
            f"{target} is wholly cloudy, so it has no ground to learn from. Choose another date."
        )
    ids = None if references is None else checked_references(target, references)
    parameters = {"target": target.pk, "references": ids, "method": method}
    return queue.enqueue(
        queue.draft("remove_clouds", f"Remove clouds from {target.site}, {target}", parameters, user)
    )


@transaction.atomic
def fill_every_date(site: Site, user: User | None) -> Launched:
    """One job for each cloudy date, unless the default method has filled its present gaps, or is about to."""
    running = queue.in_progress().filter(kind="remove_clouds")
    active = [job for job in running if job.parameters["method"] == DEFAULT_METHOD]
    done = Reconstruction.objects.filter(target__site=site, method=DEFAULT_METHOD).select_related("target")
    settled, launched = (
        {job.parameters["target"] for job in active} | {one.target_id for one in done if not one.is_stale},
        Launched(),
    )
    for scene in site.scenes.exclude(pk__in=settled).exclude(cloud_share=0):
        if scene.cloud_share is None:
            launched.skipped.append({"scene": str(scene), "reason": "no mask"})
        elif scene.is_overcast:
            launched.skipped.append({"scene": str(scene), "reason": "wholly cloudy"})
        else:
            launched.jobs.append(launch(scene, None, user))
    return launched


def checked_references(target: Scene, references: Sequence[Scene]) -> list[int]:
    ids = sorted({scene.pk for scene in references} - {target.pk})
    if not ids:
        raise InputError("Choose at least one reference other than the target.")
    if any(scene.site_id != target.site_id for scene in references):
        raise InputError("The references must be scenes of the target's site.")
    return ids


def usual_target(scenes: Sequence[Scene]) -> Scene | None:
    """The cloudiest date that still has ground to learn from."""
    cloudy = [one for one in scenes if 0 < (one.cloud_share or 0) < 0.7]
    return max(cloudy, key=lambda one: one.cloud_share or 0, default=None)

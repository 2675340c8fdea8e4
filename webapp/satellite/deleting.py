"""Deleting a scene that was added by mistake."""

import shutil
from functools import partial
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Q

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.core.storage import stored_path
from webapp.jobs import queue
from webapp.satellite.models import JOB_KINDS, Experiment, Reconstruction, Scene, Site


def results_of(scene: Scene) -> list[Reconstruction | Experiment]:
    """Those that have it as their target or as a reference."""
    return [
        result
        for kind in (Reconstruction, Experiment)
        for result in kind.objects.filter(Q(target=scene) | Q(pk__in=kind.objects.filter(references=scene)))
    ]


@transaction.atomic
def delete_scene(scene: Scene, user: User, with_results: bool = False) -> None:
    """Its files go too, and a site goes with its last scene."""
    site, results = scene.site, results_of(scene)
    if _is_busy(site):
        raise InputError(f"A job is working on {site}. Delete the scene when that has ended.")
    if results and not user.is_admin:
        raise InputError(f"Results were made from {scene}, so only an admin can delete it.")
    if results and not with_results:
        raise InputError(f"Results made from {scene}: {len(results)}. Confirm that they are to go with it.")
    folders = {"/".join(PurePosixPath(name).parts[:2]) for name in (scene.file, scene.mask) if name}
    for row in (*results, scene):
        row.delete()
    if not site.scenes.exists():
        site.delete()
    for folder in (*filter(_is_unused, folders), *(one.folder for one in results)):
        transaction.on_commit(partial(shutil.rmtree, stored_path(folder), ignore_errors=True))


def _is_busy(site: Site) -> bool:
    """A job may choose its references as it starts, so any of the site's counts."""
    ids = set(site.scenes.values_list("pk", flat=True))
    jobs = queue.in_progress().filter(kind__in=JOB_KINDS)
    return any(job.parameters.get("target") in ids or job.parameters.get("site") == site.name for job in jobs)


def _is_unused(folder: str) -> bool:
    """Early releases named folders by content, so that sites could share one."""
    inside = f"{folder}/"
    return not Scene.objects.filter(Q(file__startswith=inside) | Q(mask__startswith=inside)).exists()

"""Scenes that arrive through the browser or the API: gathering their files, and importing them as a job."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from uuid import UUID

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.urls import reverse

from ml.errors import InputError
from ml.files import is_there
from webapp.accounts.models import User
from webapp.core.names import clean_name
from webapp.jobs import queue
from webapp.jobs.claim import Claim
from webapp.jobs.models import Job
from webapp.satellite.models import LOOSE

ABANDONED_SECONDS = 24 * 3600
MAX_PART_BYTES, MAX_DEPTH = 255, 12


def folder_for(user: User, upload: UUID) -> Path:
    return Path(settings.MEDIA_ROOT, "uploads", f"{user.pk}-{upload}")


def receive(folder: Path, file: File, path: str = "") -> None:
    """`path` is where the file lay in the folder that the user chose."""
    parts = PurePosixPath(path.replace("\\", "/") or file.name or "").parts
    if not 0 < len(parts) <= MAX_DEPTH or any(
        part in ("/", "..")
        or ":" in part[:2]
        or not part.isprintable()
        or len(part.encode()) > MAX_PART_BYTES
        for part in parts
    ):
        raise InputError(f"The path {path or file.name!r} cannot be used. Rename the file or its folder.")
    destination = folder.joinpath(*parts)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with destination.open("wb") as copy:
            copy.writelines(file.chunks())
    except OSError as error:
        raise InputError(f"{parts[-1]} could not be saved: {error.strerror}.") from error
    folder.touch()


def receive_all(folder: Path, files: Sequence[File]) -> None:
    names = [file.name for file in files]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two files are called {twice}. Send each scene's folder as a zip.")
    for file in files:
        receive(folder, file)


def launch_upload(site: str, folder: Path, user: User) -> Job:
    if not folder.is_dir():
        raise InputError("Choose at least one file.")
    with transaction.atomic():
        job = _enqueue(site, {}, user)
        job.kept.mkdir(parents=True, exist_ok=True)
        folder.rename(job.kept / LOOSE)
    for other in folder.parent.iterdir():
        if time.time() - other.stat().st_mtime > ABANDONED_SECONDS:
            shutil.rmtree(other, ignore_errors=True)
    return job


def launch_from_server(site: str, path: str, user: User) -> Job:
    if not (path.isprintable() and Path(path).is_absolute() and is_there(Path(path))):
        raise InputError(f"The server has no folder or file {path}. Give its full path.")
    return _enqueue(site, {"path": path}, user)


def import_scenes(claim: Claim) -> None:
    from webapp.satellite.scenes import add_scenes

    given = claim.job.parameters
    path = Path(given.get("path") or claim.job.kept / LOOSE)
    report = add_scenes(given["site"], path, progress=claim.progress)
    with claim.finishing() as outcome:
        outcome.update(added=[scene.pk for scene in report.added], rejected=report.rejected)
        outcome.update(url=reverse("scene-import", args=[claim.job.pk]))


def _enqueue(site: str, source: dict[str, str], user: User) -> Job:
    site = clean_name(site)
    return queue.enqueue(
        queue.draft("import_scenes", f"Add scenes to {site}", {"site": site, **source}, user)
    )

"""Adding uploaded scenes to a site."""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path, PurePath

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from ml.cloud_removal import scenes as rasters
from ml.errors import InputError
from webapp.core.names import clean_name
from webapp.satellite import pictures
from webapp.satellite.models import Scene, Site

MAX_NAME_BYTES = 240
MASK_SUFFIX = re.compile(r"[-_. ](mask|scl|fmask)$", re.IGNORECASE)
DATE_IN_NAME = re.compile(r"(?<!\d)(20\d\d)[-_]?(\d\d)[-_]?(\d\d)")


@dataclass
class Report:
    added: list[Scene] = field(default_factory=list)
    rejected: list[dict[str, str]] = field(default_factory=list)


def add_scenes(site_name: str, files: Sequence[File]) -> Report:
    """NAME_mask.tif, NAME_SCL.tif or NAME_Fmask.tif is the mask of NAME.tif, sent with it or later."""
    site_name, report = clean_name(site_name), Report()
    groups: dict[str, list[File]] = {}
    for file in files:
        groups.setdefault(MASK_SUFFIX.sub("", PurePath(_name(file)).stem), []).append(file)
    for name, group in groups.items():
        try:
            report.added.append(_add(site_name, name, group))
        except InputError as error:
            report.rejected.append({"path": ", ".join(map(_name, group)), "reason": str(error)})
    return report


def _name(file: File) -> str:
    return PurePath(file.name or "").name


def _add(site_name: str, name: str, group: list[File]) -> Scene:
    masks = [file for file in group if MASK_SUFFIX.search(PurePath(_name(file)).stem)]
    images = [file for file in group if file not in masks]
    if any(len(_name(file).encode()) > MAX_NAME_BYTES for file in group):
        raise InputError("The file's name is too long. Shorten it.")
    if len(masks) > 1 or len(images) > 1:
        raise InputError("A scene takes one image and at most one mask.")
    scene = Scene.objects.filter(site__name=site_name, name=name).first() or Scene(
        name=name, date=_date(name)
    )
    if not images and not scene.pk:
        raise InputError(f"This is a mask, but the site has no scene called {name}. Add the scene too.")
    if images and scene.pk and PurePath(scene.file).parent != PurePath(_stored_name(images[0])).parent:
        raise InputError(f"The site already has another scene called {name}. Rename this one.")
    # Files are checked before they are stored, so that a refusal leaves nothing behind.
    with tempfile.TemporaryDirectory(dir=settings.MEDIA_ROOT) as scratch:
        path = _copy(images[0], Path(scratch)) if images else scene.path
        mask = _copy(masks[0], Path(scratch)) if masks else scene.mask_path
        info = rasters.describe(rasters.Scene(path, mask))
        thumbnail = pictures.png(path, pictures.THUMBNAIL_SIDE)
    scene.file = scene.file or default_storage.save(_stored_name(images[0]), images[0])
    scene.mask = default_storage.save(_stored_name(masks[0]), masks[0]) if masks else scene.mask
    default_storage.save(pictures.thumbnail_name(scene), ContentFile(thumbnail))
    scene.width, scene.height, scene.band_names = info.width, info.height, info.band_names
    scene.cloud_share = info.cloud_share
    with transaction.atomic():
        scene.site, _ = Site.objects.get_or_create(name=site_name)
        scene.save()
    return scene


def _copy(file: File, folder: Path) -> Path:
    path = folder / _name(file)
    with path.open("wb") as copy:
        copy.writelines(file.chunks())
    return path


def _stored_name(file: File) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return f"scenes/{digest.hexdigest()}/{_name(file)}"


def _date(name: str) -> date | None:
    with suppress(ValueError):
        if found := DATE_IN_NAME.search(name):
            return date(*map(int, found.groups()))
    return None

"""Adding scenes to a site. Each is copied, with its exact values, to a file that is quick to zoom in."""

import datetime
import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import transaction

from ml.cloud_removal import copies, masks, scenes
from ml.cloud_removal.calibration import GIVEN
from ml.cloud_removal.products.archives import Archive, Folder, is_archive, open_container
from ml.cloud_removal.products.finding import Product, find_products, is_hidden
from ml.cloud_removal.products.names import MASK, date_in
from ml.errors import InputError
from ml.progress import Progress, Step, silent, within
from webapp.core.names import clean_name
from webapp.core.storage import store_folder
from webapp.satellite import pictures
from webapp.satellite.models import LOOSE, Scene, Site

MAX_NAME_BYTES = 235
NOTHING_FOUND = "It holds no scene. Give GeoTIFF or JPEG 2000 files, SAFE products, or zips of them."


@dataclass
class Report:
    added: list[Scene] = field(default_factory=list)
    rejected: list[dict[str, str]] = field(default_factory=list)

    @contextmanager
    def noting(self, path: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.rejected.append({"path": path, "reason": str(error)})
        except OSError as error:
            self.rejected.append({"path": path, "reason": f"{error.strerror or error}."})


def add_scenes(site_name: str, path: Path, bands: Sequence[str] = (), progress: Progress = silent) -> Report:
    """Every scene in a file, folder or zip, and in the zips that a folder holds."""
    site_name, report = clean_name(site_name), Report()
    with open_container(path) as top:
        zips = (
            []
            if is_archive(path)
            else sorted(one for one in top.files if is_archive(one) and not is_hidden(one))
        )
        products = find_products(top.files, top.name)
        count = len(products) + len(zips)
        if not count:
            report.rejected.append({"path": path.name, "reason": NOTHING_FOUND})
        parts = (within(progress, done / count, (done + 1) / count) for done in range(count))

        def add_each(chosen: Iterable[Product]) -> None:
            for product, part in zip(chosen, parts, strict=False):
                part(Step(0, f"Reading {product.name}"))
                with report.noting(product.files[0].name if len(product.files) == 1 else product.name):
                    report.added.append(_add(site_name, top, product, bands, part))

        add_each(one for one in products if not one.is_lone_mask)
        for file, part in zip(zips, parts, strict=False):
            with report.noting(file.name):
                inner = add_scenes(site_name, top.fetch(file), bands, part)
                report.added += inner.added
                report.rejected += inner.rejected
        add_each(one for one in products if one.is_lone_mask)
    # A scene whose mask came apart from it is there twice, and the later is the whole.
    report.added = list({scene.pk: scene for scene in report.added}.values())
    return report


def correct(scene: Scene, date: datetime.date | None, **numbers: Any) -> None:
    """Set the date, and overrule the scale or offset. No stored value changes."""
    if (changed := replace(scene.calibration, **numbers)) != scene.calibration:
        scene.calibrate(replace(changed, source=GIVEN))
    scene.date = date
    scene.save(update_fields=["date", "scale", "offset", "calibration_source"])


def _add(
    site_name: str, container: Folder | Archive, product: Product, bands: Sequence[str], progress: Progress
) -> Scene:
    name = _loose_name(container, product) if product.name == LOOSE else product.name
    if len(name.encode(errors="replace")) > MAX_NAME_BYTES or not name.isprintable():
        raise InputError("Its name is too long, or has characters that cannot be shown. Rename it.")
    scene = Scene.objects.filter(site__name=site_name, name=name).first() or Scene(name=name)
    # Files are checked before they are stored, so that a refusal leaves nothing behind.
    with tempfile.TemporaryDirectory(dir=settings.MEDIA_ROOT, prefix=".partial-") as scratch:
        folder, stored = Path(scratch, "files"), f"scenes/{uuid4()}"
        (folder / MASK).mkdir(parents=True)
        path, mask = scene.path if scene.pk else folder / f"{name}.tif", folder / MASK / "mask.tif"
        if product.is_lone_mask:
            if not scene.pk:
                raise InputError(
                    f"This is a mask, but the site has no scene called {name}. Add the scene too."
                )
            with scenes.open_part(container, product.finest(MASK) or PurePath()) as raster:
                copies.copy_mask(masks.mask_in(raster), mask)
        else:
            with scenes.open_product(container, product, scenes.Scene(container.path, bands=bands)) as reader:
                _copy_bands(reader, scene, path, within(progress, 0, 0.9))
                if reader.mask and MASK in product.layers:
                    copies.copy_mask(reader.mask, mask)
        with scenes.open_scene(scenes.Scene(path, mask if mask.exists() else scene.mask_path)) as reader:
            scene.cloud_share = copies.cloud_share(reader)
        if mask.exists():
            scene.mask = f"{stored}/{mask.relative_to(folder).as_posix()}"
        if not scene.pk:
            scene.file = f"{stored}/{path.name}"
            pictures.write_thumbnail(path, scene.calibration, folder / PurePath(scene.thumbnail_name).name)
        with transaction.atomic():
            scene.site, _ = Site.objects.get_or_create(name=site_name)
            scene.save()
            if any(folder.rglob("*.tif")):
                store_folder(folder, stored)
    return scene


def _loose_name(container: Folder | Archive, product: Product) -> str:
    """For files that say nothing but their band. The same files always get the same name."""
    if product.is_lone_mask:
        raise InputError(
            "This mask does not say which scene it is for. Name it as NAME_mask.tif or NAME_SCL.tif."
        )
    if items := [path.stem for path in product.metadata if date_in(path.stem)]:
        return items[0]
    with container.fetch(next(iter(product.images().values()))).open("rb") as file:
        return f"Bands {hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"


def _copy_bands(reader: scenes.SceneReader, scene: Scene, path: Path, progress: Progress) -> None:
    if scene.pk:
        with scenes.open_scene(scenes.Scene(path)) as stored:
            if not copies.have_same_pixels(reader, stored):
                raise InputError(f"The site already has another scene called {scene.name}. Rename this one.")
        return
    copies.copy_bands(reader, path, progress)
    scene.date, scene.band_names = reader.day, list(reader.band_names)
    scene.height, scene.width = reader.grid.shape
    scene.calibrate(reader.calibration)

"""Which rows own which files. Backups, the checker and the purge all go by this."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Max

from ml.cloud_removal.terms import FILLED, UNCERTAINTY
from ml.training.card import CARD_FILE, WEIGHTS_FILE
from webapp.core.archives import is_clutter
from webapp.core.storage import SCRATCH
from webapp.jobs.models import Job, Status
from webapp.monitoring.frames import with_pictures
from webapp.monitoring.models import Frame, VideoScan
from webapp.safekeeping.models import Checksum
from webapp.samples.models import Dataset, Sample
from webapp.samples.originals import BIN, image_name
from webapp.satellite.models import Experiment, Reconstruction, Scene
from webapp.training.models import ModelVersion
from webapp.weather import journal
from webapp.weather.models import LogImport

# Folders whose files no row owns: they are made again when needed, or belong to work in progress.
PASSING = ("previews", "cache", SCRATCH, "uploads", BIN)
# Their files are written first and their rows later. The others' appear in the transaction of their rows.
WRITTEN_AHEAD = ("images", "frames", "weather-imports")
FOLDERS = (*WRITTEN_AHEAD, "scenes", "models", "videos", "reconstructions", "experiments")
# Timing a model again rewrites these, and the card in its row. Its weights never change.
REWRITTEN = (CARD_FILE, ".onnx")


class Owned(NamedTuple):
    name: str
    owner: str
    # The start of its SHA-256, as far as that is known.
    digest: str = ""
    # A recorded digest counts only for the edition that it was recorded with.
    edition: str = ""


def everything() -> Iterator[Owned]:
    yield from journals()
    yield from lasting()


def lasting() -> Iterator[Owned]:
    """Frames come first, as they are the likeliest to go."""
    yield from frames()
    yield from pictures()
    yield from results()


def pictures() -> Iterator[Owned]:
    for sha256 in Sample.objects.order_by("sha256").values_list("sha256", flat=True).distinct().iterator():
        yield Owned(image_name(sha256), "a dataset's picture", sha256)


def unused_pictures(hashes: Collection[str]) -> set[str]:
    # Naming the datasets lets it use their index.
    used = Sample.objects.filter(dataset__in=list(Dataset.with_deleted.all()), sha256__in=hashes)
    return set(hashes) - set(used.values_list("sha256", flat=True))


def frames() -> Iterator[Owned]:
    for frame in with_pictures().only("camera", "time", "digest").iterator():
        yield Owned(frame.file_name, f"frame {frame.pk}", frame.digest)


def frame_id(file: Owned) -> int | None:
    kind, _, number = file.owner.partition(" ")
    return int(number) if kind == Frame._meta.model_name else None


def journals() -> Iterator[Owned]:
    """What an import replaced is rewritten when another is undone, so it has no lasting digest."""
    for entry in LogImport.objects.filter(undone_at=None).iterator():
        yield Owned(journal.file_name(entry, "given"), f"weather import {entry.pk}", entry.digest)
        yield Owned(journal.file_name(entry, "before"), f"weather import {entry.pk}")


def results() -> Iterator[Owned]:
    """Scenes, models and what else jobs have made, with the digests that are on record."""
    record = _Record()
    for scene in Scene.objects.iterator():
        yield from record.named(f"scene {scene.pk}", [scene.file, scene.thumbnail_name, scene.mask])
    for version in ModelVersion.objects.iterator():
        edition = hashlib.sha256(json.dumps(version.card, sort_keys=True).encode()).hexdigest()
        yield from record.folder(f"model {version.pk}", version.folder, [CARD_FILE, WEIGHTS_FILE], edition)
    for scan in VideoScan.objects.exclude(folder="").defer("result").iterator():
        needed = [f"{number}.jpg" for number in range(len(scan.frames))]
        yield from record.folder(f"video {scan.pk}", scan.folder, needed)
    for pk, folder in Reconstruction.objects.values_list("pk", "folder").iterator():
        yield from record.folder(f"reconstruction {pk}", folder, [FILLED, UNCERTAINTY])
    for pk, folder in Experiment.objects.values_list("pk", "folder").iterator():
        yield from record.folder(f"experiment {pk}", folder, [])


def mark_of_results() -> int:
    """Changes when `results` gains a file, and reads no folder to tell."""
    newest = [
        kind.objects.aggregate(last=Max("pk"))["last"]
        for kind in (Scene, ModelVersion, Reconstruction, Experiment)
    ]
    # These add files to a row that is there already.
    masks = Scene.objects.order_by("pk").values_list("mask", flat=True)
    timings = Job.objects.filter(kind="speed_up", status=Status.SUCCEEDED)
    return hash((*newest, *masks, timings.count(), VideoScan.objects.exclude(folder="").count()))


def still_owned(files: Collection[Owned]) -> list[Owned]:
    """Less those that have been removed or rewritten on purpose since they were listed."""
    if not files:
        return []
    wait_for_writer()
    suspects = set(files)
    return [file for file in everything() if file in suspects]


def wait_for_writer() -> None:
    """A transaction may have moved files already. Once it has ended, its rows can be seen too."""
    with transaction.atomic():
        pass


def on_disk(folder: str = "") -> Iterator[str]:
    """The names of all stored files but the passing ones."""
    for place, folders, names in os.walk(settings.MEDIA_ROOT / folder):
        inner = PurePath(place).relative_to(settings.MEDIA_ROOT)
        if not inner.parts:
            folders[:] = [name for name in folders if name not in PASSING]
        yield from ((inner / name).as_posix() for name in names)


class _Record:
    def __init__(self) -> None:
        self.digests: dict[tuple[str, str], str] = {}
        self.names_in = defaultdict[str, set[str]](set)
        for name, edition, sha256 in Checksum.objects.values_list("name", "edition", "sha256").iterator():
            self.digests[name, edition] = sha256
            self.names_in[name.rpartition("/")[0]].add(name)

    def named(self, owner: str, names: Iterable[str], edition: str = "") -> Iterator[Owned]:
        for name in filter(None, names):
            own = edition if name.endswith(REWRITTEN) else ""
            yield Owned(name, owner, self.digests.get((name, own), ""), own)

    def folder(self, owner: str, folder: str, needed: list[str], edition: str = "") -> Iterator[Owned]:
        """The files that must be there, those that have been, and those that are."""
        present = {name for name in on_disk(folder) if not is_clutter(name.rpartition("/")[2])}
        names = {f"{folder}/{name}" for name in needed} | self.names_in[folder] | present
        return self.named(owner, sorted(names), edition)

"""Importing pictures: the one path behind the command, the API and the browser."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F

from ml.errors import InputError
from ml.images import decode
from ml.progress import Progress, Step, silent
from ml.tasks import TASKS
from ml.training.copies import thumbprint
from webapp.accounts.models import User
from webapp.core.database import refresh_statistics
from webapp.core.names import clean_name, printable
from webapp.importing.capture_time import capture_time
from webapp.importing.files import Incoming, files_under, is_clutter
from webapp.importing.folders import place
from webapp.importing.weather_tables import import_table, is_table
from webapp.labeling import labels
from webapp.labeling.models import Label, Source
from webapp.samples import matching, tallies
from webapp.samples.datasets import checked_name
from webapp.samples.models import Dataset, Sample, Status, Thumbprint
from webapp.samples.thumbprints import DECODED_SIDE
from webapp.weather.models import Station
from webapp.weather.stations import known_zone, station_named
from webapp.weather.zones import to_utc, zone_named

BATCH = 200
NO_ZONE = (
    "The time is not used, as its zone is unknown or daylight saving blurs it. Import again with a zone."
)
NO_STATION = "There is a time but no station, so no weather. Import again with a station."
CONFLICT = "The same picture already has another label, so it waits for review."


@dataclass(frozen=True)
class Destination:
    dataset: str
    task: str
    station: str = ""
    timezone: str = ""
    folder: str = ""  # The name of the imported folder.
    user: User | None = None


@dataclass
class Report:
    imported: int = 0
    duplicates: int = 0
    labelled: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)
    # How many files each remark applies to.
    notes: Counter[str] = field(default_factory=Counter)


def import_folder(path: Path, to: Destination, progress: Progress = silent) -> Report:
    folder = path if path.is_dir() else path.parent
    files = [Incoming(file.relative_to(folder).as_posix(), file) for file in files_under(path)]
    return import_images(files, replace(to, folder=folder.resolve().name), progress)


def import_images(files: Sequence[Incoming], to: Destination, progress: Progress = silent) -> Report:
    """Each batch is stored whole, so an import that is cut short can simply be run again."""
    importer = Importer(to)
    files = [file for file in files if not any(map(is_clutter, file.path.split("/")))]
    pictures = [file for file in files if not is_table(file.path)]
    for start in range(0, len(pictures), BATCH):
        progress(Step(start / len(pictures), f"Importing: {start:,} of {len(pictures):,}"))
        importer.add(pictures[start : start + BATCH])
    for file in files:
        if is_table(file.path):
            importer.add_table(file)
    refresh_statistics()
    return importer.report


class Importer:
    def __init__(self, to: Destination) -> None:
        # Refuse bad settings before anything is stored.
        self.dataset_name = checked_name(to.dataset, to.task)
        self.station_name = to.station and clean_name(to.station)
        self.zone = zone_named(to.timezone or known_zone(to.station))
        self.to, self.report = to, Report()

    def add(self, files: Sequence[Incoming]) -> None:
        examined = []
        for file in files:
            with self._refusable(file):
                examined.append(self._examine(file))
        if examined:
            self._save([draft for draft, _ in examined], {draft.sha256: one for draft, one in examined})

    def add_table(self, file: Incoming) -> None:
        with self._refusable(file):
            dataset = Dataset.objects.filter(name=self.dataset_name).first()
            if dataset is None:
                raise InputError("Import the pictures that it describes first.")
            split = place(file.path, self.to.folder, TASKS[self.to.task]).split
            self.report.notes += import_table(file.read(), printable(file.path), dataset, split)

    @contextmanager
    def _refusable(self, file: Incoming) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.report.rejected.append({"path": printable(file.path), "reason": str(error)})

    def _examine(self, file: Incoming) -> tuple[Sample, bytes]:
        """Check and store one file. Gives its thumbprint, and a draft whose `label` is its folder's."""
        content = file.read()
        picture = decode(io.BytesIO(content), DECODED_SIDE)
        clock = capture_time(f"{self.to.folder}/{file.path}", picture)
        label, split, unknown_folder = place(file.path, self.to.folder, TASKS[self.to.task])
        draft = Sample(
            sha256=hashlib.sha256(content).hexdigest(), path=printable(file.path), label=label, split=split
        )
        if clock:
            draft.clock, draft.clock_source = clock.time.isoformat(), clock.source
            draft.captured_at = to_utc(clock.time, self.zone)
            if not draft.captured_at or not self.station_name:
                self.report.notes[NO_STATION if draft.captured_at else NO_ZONE] += 1
        if unknown_folder:
            self.report.notes[f"The folder {printable(unknown_folder)!r} was not taken as a class."] += 1
        if not default_storage.exists(draft.file_name):
            default_storage.save(draft.file_name, ContentFile(content))
        return draft, thumbprint(picture)

    @transaction.atomic
    def _save(self, drafts: list[Sample], thumbprints: dict[str, bytes]) -> None:
        dataset, _ = Dataset.objects.get_or_create(name=self.dataset_name, defaults={"task": self.to.task})
        station = station_named(self.station_name, self.to.timezone) if self.station_name else None
        known = {
            one.sha256: one for one in dataset.samples.filter(sha256__in=[draft.sha256 for draft in drafts])
        }
        new, placed = [], []
        for draft in drafts:
            draft.dataset, draft.station = dataset, station
            sample = known.setdefault(draft.sha256, draft)
            if sample is draft:
                new.append(draft)
            elif _complete(sample, draft, zone_was_given=bool(self.to.timezone)) and sample.pk:
                sample.save()
            if draft.label:
                placed.append((sample, draft.label, draft.path))
                draft.label = ""
        Sample.objects.bulk_create(new)
        Thumbprint.objects.bulk_create(Thumbprint(sample=one, content=thumbprints[one.sha256]) for one in new)
        tallies.add({(dataset.pk, Status.OPEN, ""): len(new)})
        offered = labels.offer(
            [
                Label(
                    sample=sample,
                    label=key,
                    source=Source.FOLDER,
                    origin=path,
                    author=self.to.user,
                    is_blind=True,
                )
                for sample, key, path in placed
            ]
        )
        conflicts = sum(sample.status == Status.DISPUTED for sample in {label.sample for label in offered})
        self.report.notes += Counter({CONFLICT: conflicts})
        for own in Station.objects.filter(
            pk__in={one.station_id for one in known.values() if one.station_id}
        ):
            matching.match(own, [sample for sample in known.values() if sample.station_id == own.pk])
        Dataset.objects.filter(pk=dataset.pk).update(revision=F("revision") + 1)
        self.report.imported += len(new)
        self.report.duplicates += len(drafts) - len(new)
        self.report.labelled += len(offered) - conflicts


def _complete(sample: Sample, copy: Sample, zone_was_given: bool) -> bool:
    """Take from another copy of a picture what `sample` lacks, and a station or zone that corrects it.

    Tells whether anything was taken.
    """
    names = ["split"] if copy.split and not sample.split else []
    has_moved = copy.station_id not in (None, sample.station_id)
    if has_moved:
        names.append("station_id")
    is_corrected = (zone_was_given or has_moved) and copy.captured_at and copy.clock == sample.clock
    if is_corrected or (copy.clock and not sample.captured_at):
        names += ["clock", "clock_source", "captured_at"]
    for name in names:
        setattr(sample, name, getattr(copy, name))
    return bool(names)

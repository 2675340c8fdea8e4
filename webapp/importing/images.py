"""Importing pictures: the one path behind the command, the API and the browser."""

import math
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import batched
from pathlib import Path

from django.db import transaction
from django.db.models import F

from ml.errors import InputError
from ml.machine import cores
from ml.progress import Progress, Step, silent
from ml.streams import ahead
from ml.tasks import TASKS
from webapp.accounts.models import User
from webapp.core.archives import is_clutter
from webapp.core.database import refresh_statistics
from webapp.core.names import clean_name, printable
from webapp.importing.capture_time import TimePattern
from webapp.importing.examining import Examined, Examiner, stored
from webapp.importing.files import Incoming, files_under
from webapp.importing.folders import place
from webapp.importing.unpacking import Item, unpacked
from webapp.importing.weather_tables import import_table, is_table
from webapp.labeling import labels
from webapp.labeling.models import Label, Source
from webapp.samples import matching, tallies
from webapp.samples.datasets import checked_name
from webapp.samples.models import Dataset, Sample, Status, Thumbprint
from webapp.weather.models import Station
from webapp.weather.stations import known_zone, station_named
from webapp.weather.zones import zone_named

BATCH = 200
# Each holds a decoded picture, and each writer mostly waits for the disk.
MAX_DECODERS, WRITERS = 4, 4
CONFLICT = "The same picture already has another label, so it waits for review."
BOTH_SIDES = "The same picture is in a train and in a test folder, and stays on the side where it came first."
FILE_FACTS = ("path", "outcome", "sample", "label", "time", "time_source", "remark")


@dataclass(frozen=True)
class Destination:
    dataset: str
    task: str
    station: str = ""
    timezone: str = ""
    folder: str = ""  # The name of the imported folder.
    user: User | None = None
    time_pattern: str = ""
    seconds_apart: float = 10  # Of the frames taken from a video.


@dataclass
class Report:
    imported: int = 0
    duplicates: int = 0
    labelled: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)
    # How many files each remark applies to.
    notes: Counter[str] = field(default_factory=Counter)


# It is given the FILE_FACTS of each file.
Witness = Callable[[dict[str, str]], object]


def unwatched(facts: dict[str, str]) -> None:
    """The witness for callers who need no report on each file."""


def import_folder(
    path: Path, to: Destination, progress: Progress = silent, witness: Witness = unwatched
) -> Report:
    """Or one picture, zip or video."""
    folder, total = path if path.is_dir() else path.parent, sum(1 for _ in files_under(path))
    files = (Incoming(file.relative_to(folder).as_posix(), file) for file in files_under(path))
    name = folder.resolve().name
    # A zip stands for its own folder, and not for the one that it was downloaded to, unless that is a class.
    if path.is_file() and zipfile.is_zipfile(path) and not is_table(path.name):
        name *= bool(place("", name, TASKS[to.task]).label)
    return import_images(files, replace(to, folder=name), progress, witness, total)


def import_images(
    files: Iterable[Incoming],
    to: Destination,
    progress: Progress = silent,
    witness: Witness = unwatched,
    total: int = 1,
) -> Report:
    """Each batch is stored whole, so an import that is cut short can simply be run again."""
    importer, tables = Importer(to, witness), []

    def pictures() -> Iterator[Item]:
        for done, file in enumerate(files):
            if any(map(is_clutter, file.path.split("/"))):
                continue
            for item in unpacked(file, to.folder, to.seconds_apart):
                count = importer.report.imported + importer.report.duplicates
                progress(Step(min((done + item.share) / total, 1), f"Importing: {count:,} pictures so far"))
                if is_table(item.file.path) and not item.refusal:
                    tables.append(item.file)
                else:
                    yield item

    examined = ahead(importer.examiner.examine, pictures(), min(cores(), MAX_DECODERS))
    for batch in batched(ahead(stored, examined, WRITERS), BATCH):
        importer.add(list(batch))
    for file in tables:
        importer.add_table(file)
    refresh_statistics()
    return importer.report


class Importer:
    def __init__(self, to: Destination, witness: Witness = unwatched) -> None:
        # Refuse bad settings before anything is stored.
        self.dataset_name = checked_name(to.dataset, to.task)
        self.station_name = to.station and clean_name(to.station)
        if not 0.01 <= to.seconds_apart < math.inf:
            raise InputError("The seconds between a video's frames must be at least 0.01.")
        zone = zone_named(to.timezone or known_zone(to.station))
        pattern = TimePattern(to.time_pattern) if to.time_pattern else None
        self.examiner = Examiner(TASKS[to.task], to.folder, zone, bool(to.station), pattern)
        self.to, self.report, self.witness = to, Report(), witness

    def add(self, batch: list[Examined]) -> None:
        drafts = [one.draft for one in batch if one.draft]
        samples = (
            self._save(drafts, {one.draft.sha256: one.thumbprint for one in batch if one.draft})
            if drafts
            else {}
        )
        for one in batch:
            self.report.notes.update(one.notes)
            if one.draft is None:
                self._refuse(one.path, one.refusal)
                continue
            sample = samples[one.draft.sha256]
            remarks = [*one.notes, *[CONFLICT] * (sample.status == Status.DISPUTED)]
            outcome = "imported" if sample is one.draft else "duplicate"
            self._tell(one.path, outcome, " ".join(remarks), sample)

    def add_table(self, file: Incoming) -> None:
        try:
            dataset = Dataset.objects.filter(name=self.dataset_name).first()
            if dataset is None:
                raise InputError("Import the pictures that it describes first.")
            split = place(file.path, file.root or self.to.folder, TASKS[self.to.task]).split
            self.report.notes += import_table(file.read(), printable(file.path), dataset, split)
        except InputError as error:
            self._refuse(printable(file.path), str(error))
        else:
            self._tell(printable(file.path), "table")

    def _refuse(self, path: str, reason: str) -> None:
        self.report.rejected.append({"path": path, "reason": reason})
        self._tell(path, "refused", reason)

    def _tell(self, path: str, outcome: str, remark: str = "", sample: Sample | None = None) -> None:
        stored_as = (str(sample.pk), sample.label, sample.clock, sample.clock_source) if sample else [""] * 4
        self.witness(dict(zip(FILE_FACTS, (path, outcome, *stored_as, remark), strict=True)))

    @transaction.atomic
    def _save(self, drafts: list[Sample], thumbprints: dict[str, bytes]) -> dict[str, Sample]:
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
            if draft.split and sample.split != draft.split:
                self.report.notes[BOTH_SIDES] += 1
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
        for now in (label.sample for label in offered):
            known[now.sha256].label, known[now.sha256].status = now.label, now.status
        self.report.notes += Counter({CONFLICT: conflicts})
        for own in Station.objects.filter(
            pk__in={one.station_id for one in known.values() if one.station_id}
        ):
            matching.match(own, [sample for sample in known.values() if sample.station_id == own.pk])
        Dataset.objects.filter(pk=dataset.pk).update(revision=F("revision") + 1)
        self.report.imported += len(new)
        self.report.duplicates += len(drafts) - len(new)
        self.report.labelled += len(offered) - conflicts
        return known


def _complete(sample: Sample, copy: Sample, zone_was_given: bool) -> bool:
    """Take from another copy of a picture what `sample` lacks, and a station or zone that corrects it.

    Tells whether anything was taken.
    """
    names = ["split"] if copy.split and not sample.split else []
    has_moved = copy.station_id not in (None, sample.station_id)
    if has_moved:
        names.append("station_id")
    is_corrected = (zone_was_given or has_moved) and copy.captured_at and copy.clock == sample.clock
    is_retimed = copy.clock_source == "pattern" and copy.path == sample.path and copy.clock != sample.clock
    if is_corrected or is_retimed or (copy.clock and not sample.captured_at):
        names += ["clock", "clock_source", "captured_at"]
    for name in names:
        setattr(sample, name, getattr(copy, name))
    return bool(names)

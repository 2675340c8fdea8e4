"""Importing a file of labels: the one path behind the command, the API and the browser."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO
from uuid import UUID, uuid4

from ml.errors import InputError
from ml.progress import Progress, Step, silent
from ml.tasks import TASKS
from webapp.accounts.models import User
from webapp.core.database import in_portions, in_turns, refresh_statistics
from webapp.core.names import printable
from webapp.importing.label_columns import Entry, interpret, verdict_named
from webapp.importing.label_files import read_rows
from webapp.importing.picture_names import PictureNames
from webapp.labeling import labels, verdicts
from webapp.labeling.models import Label, Source
from webapp.samples.models import Dataset, Status


@dataclass
class LabelReport:
    """`column` is the one that the labels were read from. Counts are of pictures."""

    column: str
    labelled: int = 0
    set_aside: int = 0
    disputed: int = 0
    unchanged: int = 0
    without_label: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)
    batch: UUID | None = None

    def reject(self, entry: Entry, reason: str) -> None:
        picture = printable(entry.picture or entry.sha256)
        self.rejected.append({"place": entry.place, "picture": picture, "reason": reason})


def import_labels(
    file: IO[bytes],
    file_name: str,
    dataset: Dataset,
    user: User | None = None,
    replace: bool = False,
    progress: Progress = silent,
) -> LabelReport:
    """A label that contradicts the present one goes to review or, with `replace`, takes its place."""
    if not (rows := read_rows(file.read())):
        raise InputError("The file lists no pictures.")
    column, entries = interpret(rows, TASKS[dataset.task])
    report, batch = LabelReport(column), uuid4()
    report.without_label = sum(not entry.answers for entry in entries)
    by_sample = _matched(dataset, [entry for entry in entries if entry.answers], report)
    done = 0
    for ids in in_turns(in_portions(list(by_sample))):
        progress(Step(done / len(by_sample), "Storing labels"))
        drafts = [
            one
            for pk in ids
            for one in _drafts(pk, by_sample[pk], dataset, printable(file_name), replace, report)
        ]
        for draft in drafts:
            draft.source, draft.author, draft.batch = Source.FILE, user, batch
        statuses = Counter(sample.status for sample in {label.sample for label in labels.offer(drafts)})
        report.labelled += statuses[Status.LABELLED]
        report.disputed += statuses[Status.DISPUTED]
        report.set_aside += statuses[Status.LATER] + statuses[Status.UNUSABLE]
        report.unchanged += len({draft.sample_id for draft in drafts}) - statuses.total()
        report.batch = batch if statuses else report.batch
        done += len(ids)
    refresh_statistics()
    return report


def _matched(dataset: Dataset, entries: Sequence[Entry], report: LabelReport) -> dict[int, list[Entry]]:
    samples = dataset.samples.order_by()
    hashes = dict(samples.values_list("sha256", "pk")) if any(entry.sha256 for entry in entries) else {}
    names, by_sample = PictureNames(samples.values_list("pk", "path")), defaultdict(list)
    for entry in entries:
        try:
            pk = hashes.get(entry.sha256.lower()) if entry.sha256 else names.find(entry.picture)
            if pk is None:
                raise InputError("No picture in the dataset has this sha256. Import the pictures first.")
            by_sample[pk].append(entry)
        except InputError as error:
            report.reject(entry, str(error))
    for pk, matches in list(by_sample.items()):
        # Two names may be two pictures, of which the dataset has one. That matters if their labels differ.
        spellings = sorted({entry.picture for entry in matches if not entry.sha256})
        if len(spellings) > 1 and any(entry.answers != matches[0].answers for entry in matches):
            for entry in by_sample.pop(pk):
                report.reject(
                    entry, f"{spellings[0]} and {spellings[1]} fit the same picture of the dataset."
                )
    return by_sample


def _drafts(
    sample_id: int,
    entries: Sequence[Entry],
    dataset: Dataset,
    file_name: str,
    replace: bool,
    report: LabelReport,
) -> Iterator[Label]:
    task, origins = TASKS[dataset.task], {}
    for entry in entries:
        who = entry.annotator
        for answer in entry.answers:
            if verdict := verdict_named(answer, task):
                origins[verdict] = f"{file_name}, annotator {printable(who)[:100]}" if who else file_name
            else:
                report.reject(
                    entry, f"{answer[:100]!r} is not one class. Use one of: {', '.join(task.class_keys)}."
                )
    if len(origins) > 1:
        origins.pop(Status.LATER, None)
    # A file that contradicts itself settles nothing.
    decides = replace and len(set(map(verdicts.meaning, origins))) == 1
    for verdict, origin in origins.items():
        yield Label(
            sample_id=sample_id,
            label=verdict,
            origin=origin,
            is_blind=not decides,
            as_of=entries[0].exported_at,
        )

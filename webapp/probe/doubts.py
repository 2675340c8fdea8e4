"""Listing the labels that are likely wrong, and near-duplicates whose labels conflict."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from django.db import transaction

from ml.probe.doubts import most_doubtful, weigh_labels
from ml.probe.lessons import MIN_LABELS
from ml.progress import Progress, Step
from webapp.probe import vectors
from webapp.probe.models import Doubt
from webapp.samples.models import Assurance, Dataset, Status

# More labels than this are weighed in parts, to bound the memory.
WEIGHED_TOGETHER = 10_000
MAX_DOUBTS = 3000


class Row(NamedTuple):
    sample_id: int
    label: str
    group: int
    assurance: str


def find_doubts(dataset: Dataset, progress: Progress) -> None:
    labelled = dataset.samples.filter(status=Status.LABELLED, embedding__isnull=False).order_by()
    rows = [Row(*row) for row in labelled.values_list("pk", "label", "embedding__group", "assurance")]
    doubts = [*_likely_wrong(dataset, rows, progress), *list(_conflicting_twins(dataset, rows))[:MAX_DOUBTS]]
    with transaction.atomic():
        dataset.doubts.all().delete()
        Doubt.objects.bulk_create(doubts)


def _likely_wrong(dataset: Dataset, rows: Sequence[Row], progress: Progress) -> list[Doubt]:
    keys, part_count = dataset.class_keys, math.ceil(len(rows) / WEIGHED_TOGETHER)
    weighed: list[tuple[float, int, Row]] = []
    for number in range(part_count):
        progress(Step(number / part_count, "Weighing the labels"))
        part = [row for row in rows if row.group % part_count == number]
        targets = np.array([keys.index(row.label) for row in part])
        if len(part) >= MIN_LABELS and len(set(targets)) > 1:
            rivals, leads = weigh_labels(vectors.load([row.sample_id for row in part]).pictures, targets)
            weighed += zip(leads.tolist(), rivals.tolist(), part, strict=True)
    worst = [weighed[row] for row in most_doubtful(np.array([lead for lead, *_ in weighed]))]
    return [
        _doubt(dataset, row, Doubt.Kind.WRONG, rival=keys[rival], lead=lead)
        for lead, rival, row in worst
        if row.assurance != Assurance.CHECKED
    ][:MAX_DOUBTS]


def _conflicting_twins(dataset: Dataset, rows: Sequence[Row]) -> Iterator[Doubt]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.group].append(row)
    for members in sorted(groups.values(), key=len):
        # Of a long run of frames, one of each label shows the conflict.
        shown = {
            row.label: row for row in sorted(members, key=lambda row: row.assurance != Assurance.CHECKED)
        }
        if len(shown) > 1 and any(row.assurance != Assurance.CHECKED for row in shown.values()):
            yield from (_doubt(dataset, row, Doubt.Kind.TWIN) for row in shown.values())


def _doubt(dataset: Dataset, row: Row, kind: str, rival: str = "", lead: float = 0) -> Doubt:
    return Doubt(
        dataset=dataset,
        sample_id=row.sample_id,
        kind=kind,
        label=row.label,
        group=row.group,
        rival=rival,
        lead=lead,
    )

"""Keeping, and reading, the counts of a dataset's samples."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from django.db import connection

from webapp.samples.models import Dataset, Status, Tally

ADD = f"""
    INSERT INTO {Tally._meta.db_table} AS tally (dataset_id, status, label, count, changes)
    VALUES (%s, %s, %s, %s, 1) ON CONFLICT (dataset_id, status, label)
    DO UPDATE SET count = tally.count + excluded.count, changes = tally.changes + 1
"""


class Counts(NamedTuple):
    statuses: dict[str, int]
    labels: dict[str, int]  # In the task's order.

    @property
    def total(self) -> int:
        return sum(self.statuses.values())


def add(differences: Mapping[tuple[int, str, str], int]) -> None:
    """By dataset id, status and label. Call it in the transaction that changes the samples."""
    with connection.cursor() as cursor:
        cursor.executemany(ADD, [(*key, difference) for key, difference in differences.items()])


def counts(dataset: Dataset) -> Counts:
    statuses: Counter[str] = Counter()
    labels: Counter[str] = Counter()
    for status, label, count in dataset.tallies.values_list("status", "label", "count"):
        statuses[status] += count
        labels[label] += count
    return Counts(
        {status: statuses[status] for status in Status.values},
        {one.key: labels[one.key] for one in dataset.classes},
    )

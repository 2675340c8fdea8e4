"""What a source is asked, and what it answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.samples.models import Dataset, Sample, SampleQuerySet, Status


@dataclass(frozen=True)
class Wish:
    dataset: Dataset
    user: User
    count: int
    sample: int | None = None  # Where to go on from, or what to find the like of.
    start: int | None = None
    filters: str = ""
    station: int | None = None
    since: datetime | None = None
    label: str = ""
    with_reserved: bool = False

    @property
    def samples(self) -> SampleQuerySet:
        return Sample.objects.all().filter(dataset=self.dataset)

    @property
    def free(self) -> SampleQuerySet:
        return self.samples.filter(lease=None)

    @property
    def open(self) -> SampleQuerySet:
        return self.free.filter(status=Status.OPEN)

    def anchor(self) -> Sample | None:
        if self.sample is None:
            return None
        if found := self.samples.filter(pk=self.sample).first():
            return found
        raise InputError(f"{self.dataset} has no sample {self.sample}.")


class Pick(NamedTuple):
    id: int
    note: str = ""
    # Pictures with the same heading are shown together under it.
    heading: str = ""
    rival: str = ""


def first_ids(samples: SampleQuerySet, count: int) -> list[int]:
    return list(samples.values_list("pk", flat=True)[:count])

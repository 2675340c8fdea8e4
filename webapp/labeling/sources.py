"""The ways to choose pictures for someone. Each gives ids in order, with a note for some of them."""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef
from django.http import QueryDict

from ml.errors import InputError
from ml.probe import likeness, reserve
from ml.tasks import CLASSES
from webapp.accounts.models import User
from webapp.labeling import labels, verdicts
from webapp.labeling.models import Label
from webapp.probe import upkeep, vectors
from webapp.probe.models import Doubt, Probe
from webapp.probe.suggestions import suggest
from webapp.samples import chronology
from webapp.samples.filters import SampleFilter
from webapp.samples.models import Assurance, Dataset, Sample, SampleQuerySet, Status

# The most that second opinions take of a queue while other pictures wait.
SECOND_OPINION_SHARE = 0.25
# A grid is put in order from this many pictures.
GRID_POOL = 1500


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


def next_in_queue(wish: Wish) -> list[Pick]:
    """The probe's plan, with test pictures and second opinions mixed in so that neither stands out."""
    plan = Probe.objects.filter(dataset=wish.dataset).values_list("plan", flat=True).first()
    lots = [random.random() for _ in range(wish.count)]
    seconds = _ids(awaiting_second_opinion(wish.dataset, wish.user).filter(lease=None), wish.count)
    first_seconds = sum(lot < SECOND_OPINION_SHARE for lot in lots)
    ids, seconds = seconds[:first_seconds], seconds[first_seconds:]
    if plan:
        ids += _reserved(wish, sum(random.random() < reserve.SHARE for _ in lots[len(ids) :]))
        ids += _still_open(plan, wish.count - len(ids))
        random.shuffle(ids)
    if len(ids) < wish.count:
        ids += _ids(wish.open.exclude(pk__in=ids).oldest_first(), wish.count - len(ids))
    return list(map(Pick, [*ids, *seconds][: wish.count]))


def awaiting_second_opinion(dataset: Dataset, user: User | None = None) -> SampleQuerySet:
    """Hashes are random, so those below a bound are a random share, and stay in it when it is raised."""
    percent = dataset.second_opinion_pct
    bound = f"{percent * 16**4 // 100:04x}" if percent < 100 else "g"
    due = Sample.objects.all().filter(dataset=dataset, assurance=Assurance.SINGLE, sha256__lt=bound)
    if user:
        own = Label.objects.filter(sample=OuterRef("pk"), author=user, undo=None, undoes=None)
        due = due.exclude(labeller=user).exclude(Exists(own))
    return due.order_by("sha256")


def by_time(wish: Wish) -> list[Pick]:
    return list(map(Pick, _ids(wish.open.oldest_first(), wish.count)))


def by_similarity(wish: Wish) -> list[Pick]:
    pool = vectors.load(_pool(wish.open))
    if not pool.ids:
        return by_time(wish)
    return [Pick(pool.ids[row]) for row in likeness.tour(pool.pictures.vectors, wish.count)]


def by_suggestion(wish: Wish) -> list[Pick]:
    """The surest guesses of each class, and test pictures in their usual share."""
    by_class: dict[str, list[int]] = {
        one.key: [] for one in wish.dataset.classes if wish.label in ("", one.key)
    }
    guesses = suggest(wish.dataset, _pool(wish.open.filter(is_reserved=False)))
    for pk, guess in sorted(guesses.items(), key=lambda pair: -pair[1].margin):
        by_class.get(guess.label, []).append(pk)
    reserved = _reserved(wish, round(wish.count * reserve.SHARE))
    ranked = sorted((rank, pk) for members in by_class.values() for rank, pk in enumerate(members))
    chosen = {pk for _, pk in ranked[: wish.count - len(reserved)]}
    if not chosen and not wish.label:
        return by_time(wish)
    return [
        *(
            Pick(pk, heading=f"Suggested: {CLASSES[key].title.lower()}")
            for key, members in by_class.items()
            for pk in members
            if pk in chosen
        ),
        *(Pick(pk, heading="Kept for testing, so without a suggestion") for pk in reserved if chosen),
    ]


def put_off(wish: Wish) -> list[Pick]:
    return list(map(Pick, _ids(wish.free.filter(status=Status.LATER).oldest_first(), wish.count)))


def disputed(wish: Wish) -> list[Pick]:
    ids = _ids(wish.free.filter(status=Status.DISPUTED).oldest_first(), wish.count)
    past = labels.histories(ids)
    return [
        Pick(
            pk, "\n".join(f"{verdicts.title(one.label)}: {one.voice}" for one in verdicts.opinions(past[pk]))
        )
        for pk in ids
    ]


def likely_wrong(wish: Wish) -> list[Pick]:
    """Correcting just the test labels that a model dislikes flatters it, so they come only on request."""
    doubts = (
        wish.dataset.doubts.all()
        .likely_wrong()
        .filter(sample__lease=None, sample__is_reserved=wish.with_reserved)
    )
    return [
        Pick(
            one.sample_id, heading="Another class fits better", rival="" if wish.with_reserved else one.rival
        )
        if one.lead > 0
        else Pick(one.sample_id, heading="The label fits best, but not by much")
        for one in doubts[: wish.count]
    ]


def conflicting_twins(wish: Wish) -> list[Pick]:
    picks: list[Pick] = []
    for group, members in twin_conflicts(wish.dataset, only_free=True).items():
        if len(picks) < wish.count:
            picks += (Pick(pk, heading=f"Near-duplicates of image {group}") for pk in members)
    return picks


def twin_conflicts(dataset: Dataset, only_free: bool = False) -> dict[int, list[int]]:
    """Sample ids by group, less the groups that people have changed or confirmed since they were found."""
    columns = ("group", "sample", "label", "sample__label", "sample__assurance", "sample__lease")
    groups = defaultdict(list)
    for row in dataset.doubts.filter(kind=Doubt.Kind.TWIN).values_list(*columns, named=True):
        groups[row.group].append(row)
    return {
        group: [row.sample for row in rows]
        for group, rows in groups.items()
        if all(row.label == row.sample__label and not (only_free and row.sample__lease) for row in rows)
        and any(row.sample__assurance != Assurance.CHECKED for row in rows)
    }


def as_in_gallery(wish: Wish) -> list[Pick]:
    matching = SampleFilter(QueryDict(wish.filters), wish.samples).matching()
    first = list(wish.samples.filter(pk=wish.start)) if wish.start and not wish.sample else []
    rest = chronology.older(matching, first[0] if first else wish.anchor(), wish.count - len(first))
    return [Pick(sample.pk) for sample in (*first, *rest)]


def timeline(wish: Wish) -> list[Pick]:
    frames, anchor = wish.samples.filter(station=wish.station).detailed(), wish.anchor()
    if anchor is None:
        frames = (
            frames.filter(captured_at__gte=wish.since) if wish.since else frames.exclude(captured_at=None)
        )
    return [
        Pick(frame.pk, heading=f"{time:%A %Y-%m-%d, %Z}" if (time := frame.local_time) else "")
        for frame in chronology.newer(frames, anchor, wish.count)
    ]


def most_like(wish: Wish) -> list[Pick]:
    if not (sample := wish.anchor()):
        raise InputError("Say which sample to find the like of.")
    if not (ids := vectors.most_like(sample, wish.count)):
        upkeep.hurry(sample)
    return [Pick(pk, heading="This image" if pk == sample.pk else "The most alike first") for pk in ids]


class Source(NamedTuple):
    title: str
    choose: Callable[[Wish], list[Pick]]
    # False where people go to a picture on purpose, so that they may see one that a colleague has.
    is_leased: bool = True


SOURCES = {
    "next": Source("Queue", next_in_queue),
    "similarity": Source("By similarity", by_similarity),
    "suggestion": Source("By suggestion", by_suggestion),
    "time": Source("By time", by_time),
    "later": Source("Put off", put_off),
    "disputed": Source("Disagreements", disputed),
    "wrong": Source("Likely wrong", likely_wrong),
    "twins": Source("Near-duplicates", conflicting_twins),
    "all": Source("As in the gallery", as_in_gallery, is_leased=False),
    "timeline": Source("Timeline", timeline, is_leased=False),
    "like": Source("Similar images", most_like, is_leased=False),
}


def _ids(samples: SampleQuerySet, count: int) -> list[int]:
    return list(samples.values_list("pk", flat=True)[:count])


def _reserved(wish: Wish, count: int) -> list[int]:
    return _ids(wish.open.filter(is_reserved=True).order_by("sha256"), count)


def _still_open(plan: list[int], count: int) -> list[int]:
    # By id alone: given the dataset too, SQLite may walk its open samples instead.
    rows = Sample.objects.filter(pk__in=plan).values_list("pk", "status", "lease")
    free = {pk for pk, status, lease in rows if status == Status.OPEN and not lease}
    return [pk for pk in plan if pk in free][:count]


def _pool(samples: SampleQuerySet) -> list[int]:
    return _ids(samples.filter(embedding__isnull=False).order_by("sha256"), GRID_POOL)

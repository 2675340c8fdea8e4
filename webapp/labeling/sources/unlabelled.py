"""The queue, and the orders of the grid."""

import random

from django.db.models import Exists, OuterRef

from ml.probe import likeness, reserve
from ml.tasks import CLASSES
from webapp.accounts.models import User
from webapp.labeling.models import Label, Priority
from webapp.labeling.sources.wish import Pick, Wish, first_ids
from webapp.probe import vectors
from webapp.probe.models import Probe
from webapp.probe.suggestions import suggest
from webapp.samples.models import Assurance, Dataset, Sample, SampleQuerySet, Status

# The most that second opinions take of a queue while other pictures wait.
SECOND_OPINION_SHARE = 0.25
# A grid is put in order from this many pictures.
GRID_POOL = 1500


def next_in_queue(wish: Wish) -> list[Pick]:
    """The probe's plan, with test pictures and second opinions mixed in so that neither stands out."""
    plan = Probe.objects.filter(dataset=wish.dataset).values_list("plan", flat=True).first()
    seconds = first_ids(awaiting_second_opinion(wish.dataset, wish.user).filter(lease=None), wish.count)
    first_seconds = _some_of(wish.count, SECOND_OPINION_SHARE)
    ids, seconds = seconds[:first_seconds], seconds[first_seconds:]
    ids += _urgent(wish, wish.count - len(ids))
    if plan:
        ids += _reserved(wish, _some_of(wish.count - len(ids), reserve.SHARE))
        ids += _still_open([pk for pk in plan if pk not in ids], wish.count - len(ids))
        random.shuffle(ids)
    if len(ids) < wish.count:
        ids += first_ids(wish.open.exclude(pk__in=ids).oldest_first(), wish.count - len(ids))
    return list(map(Pick, dict.fromkeys([*ids, *seconds])))[: wish.count]


def awaiting_second_opinion(dataset: Dataset, user: User | None = None) -> SampleQuerySet:
    """Lots are random, so those below a bound are a random share, and stay in it when it is raised."""
    percent = dataset.second_opinion_pct
    bound = f"{percent * 16**4 // 100:04x}" if percent < 100 else "g"
    due = Sample.objects.all().filter(dataset=dataset, assurance=Assurance.SINGLE, lot__lt=bound)
    if user:
        own = Label.objects.standing().filter(sample=OuterRef("pk"), author=user)
        due = due.exclude(labeller=user).exclude(Exists(own))
    return due.order_by("lot")


def by_time(wish: Wish) -> list[Pick]:
    return list(map(Pick, first_ids(wish.open.oldest_first(), wish.count)))


def by_similarity(wish: Wish) -> list[Pick]:
    pool = vectors.load(_pool(wish.open))
    if not pool.ids:
        return by_time(wish)
    return [Pick(pool.ids[row]) for row in likeness.tour(pool.pictures.vectors, wish.count)]


def by_suggestion(wish: Wish) -> list[Pick]:
    """The surest guesses of each class, and test pictures in their usual share."""
    by_class: dict[str, list[int]] = {key: [] for key in wish.dataset.class_keys if wish.label in ("", key)}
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


def _some_of(count: int, share: float) -> int:
    return sum(random.random() < share for _ in range(count))


def _urgent(wish: Wish, count: int) -> list[int]:
    priorities = Priority.objects.order_by("pk")
    asked = list(priorities.values_list("sample", "sample__dataset", "sample__status", "sample__lease"))
    if done := [pk for pk, _, status, _ in asked if status != Status.OPEN]:
        Priority.objects.filter(pk__in=done).delete()
    return [pk for pk, *rest in asked if rest == [wish.dataset.pk, Status.OPEN, None]][:count]


def _reserved(wish: Wish, count: int) -> list[int]:
    return first_ids(wish.open.filter(is_reserved=True).order_by("sha256"), count)


def _still_open(plan: list[int], count: int) -> list[int]:
    # By id alone: given the dataset too, SQLite may walk its open samples instead.
    rows = Sample.objects.filter(pk__in=plan).values_list("pk", "status", "lease")
    free = {pk for pk, status, lease in rows if status == Status.OPEN and not lease}
    return [pk for pk in plan if pk in free][:count]


def _pool(samples: SampleQuerySet) -> list[int]:
    return first_ids(samples.filter(embedding__isnull=False).order_by("sha256"), GRID_POOL)

"""Pictures that need another look."""

from collections import defaultdict

from webapp.labeling import labels, verdicts
from webapp.labeling.sources.wish import Pick, Wish, first_ids
from webapp.probe.models import Doubt
from webapp.samples.models import Assurance, Dataset, Status


def put_off(wish: Wish) -> list[Pick]:
    return list(map(Pick, first_ids(wish.free.filter(status=Status.LATER).oldest_first(), wish.count)))


def disputed(wish: Wish) -> list[Pick]:
    ids = first_ids(wish.free.filter(status=Status.DISPUTED).oldest_first(), wish.count)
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

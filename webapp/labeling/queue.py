"""Handing pictures to a browser tab, so that no two tabs get the same one."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from webapp.labeling import labels
from webapp.labeling.models import Lease
from webapp.labeling.sources import SOURCES
from webapp.labeling.sources.wish import Pick, Wish
from webapp.probe.suggestions import suggest
from webapp.samples import tallies
from webapp.samples.models import Sample, Status

# A tab that is in use renews its leases every minute.
LEASE_TIME = timedelta(minutes=5)
UNLABELLED = (Status.OPEN, Status.LATER)


def take(
    visit: UUID,
    source: str,
    wish: Wish,
    release: UUID | None = None,
    keep: Mapping[int, datetime] | None = None,
) -> dict[str, Any]:
    """More pictures for `visit`, whose leases are renewed. Those of the visit `release` end first.

    `keep` has the pictures that it still shows, each with when it got them, in case their leases have gone.
    """
    mine = Lease.objects.filter(visit=visit)
    chosen, picks = SOURCES[source], []
    with transaction.atomic():
        now = timezone.now()
        if release:
            Lease.objects.filter(visit=release).delete()
        mine.update(expires_at=now + LEASE_TIME)
        Lease.objects.filter(expires_at__lt=now).delete()
        if keep and chosen.is_leased:
            _lease(_untouched(keep, wish), visit)
        if wish.count and chosen.is_leased:
            picks = chosen.choose(wish)
            _lease([pick.id for pick in picks], visit)
        held = list(mine.values_list("pk", flat=True))
    if wish.count and not chosen.is_leased:
        picks = chosen.choose(wish)
    others = Lease.objects.filter(sample__dataset=wish.dataset).exclude(visit=visit)
    return {
        "results": _described(picks, wish, now, is_blind=source == "next"),
        "held": held if chosen.is_leased else None,
        "counts": tallies.counts(wish.dataset).statuses,
        "with_colleagues": others.count() if len(picks) < wish.count and chosen.is_leased else 0,
    }


def _lease(sample_ids: list[int], visit: UUID) -> None:
    until = timezone.now() + LEASE_TIME
    Lease.objects.bulk_create(Lease(sample_id=pk, visit=visit, expires_at=until) for pk in sample_ids)


def _untouched(seen: Mapping[int, datetime], wish: Wish) -> list[int]:
    rows = Sample.objects.filter(pk__in=seen, lease=None).values_list("pk", "dataset")
    free = [pk for pk, dataset_id in rows if dataset_id == wish.dataset.pk]
    past = labels.histories(free)
    return [pk for pk in free if all(label.created_at <= seen[pk] for label in past[pk])]


def _described(picks: list[Pick], wish: Wish, now: datetime, is_blind: bool) -> list[dict[str, Any]]:
    samples = Sample.objects.select_related("reading", "station").in_bulk([pick.id for pick in picks])
    # A picture whose lot is not drawn yet may turn out to be kept for testing.
    to_guess = [one.pk for one in samples.values() if one.status in UNLABELLED and one.is_reserved is False]
    guesses = {pk: guess.label for pk, guess in suggest(wish.dataset, to_guess).items()}
    return [
        {
            "id": sample.pk,
            "sha256": sample.sha256,
            "path": sample.path,
            "caption": sample.caption,
            "image": sample.picture_url,
            "thumbnail": sample.thumbnail_url,
            "facts": sample.facts,
            "is_timed": sample.captured_at is not None,
            "label": "" if is_blind or sample.status == Status.DISPUTED else sample.verdict,
            "is_disputed": sample.status == Status.DISPUTED,
            "as_of": now,
            "is_open": sample.status == Status.OPEN,
            "is_second": is_blind and sample.status not in UNLABELLED,
            "is_blind": is_blind or sample.status in UNLABELLED,
            "suggestion": pick.rival or guesses.get(sample.pk, ""),
            "note": pick.note,
            "heading": pick.heading,
        }
        for pick in picks
        for sample in [samples[pick.id]]
    ]

"""Stepping through samples by time, from any one of them, at a cost that does not grow with the dataset.

Samples of unknown time count as the oldest, and ties go by id.
"""

from collections.abc import Iterable

from webapp.samples.models import Sample, SampleQuerySet


def older(samples: SampleQuerySet, anchor: Sample | None, count: int) -> list[Sample]:
    """Newest first. Without an anchor, the newest of all."""
    samples = samples.newest_first()
    if anchor is None:
        return list(samples[:count])
    untimed, time = samples.filter(captured_at=None), anchor.captured_at
    if time is None:
        return list(untimed.filter(pk__lt=anchor.pk)[:count])
    timed = samples.filter(captured_at__lte=time).exclude(captured_at=time, pk__gte=anchor.pk)
    return _first(count, [timed, untimed])


def newer(samples: SampleQuerySet, anchor: Sample | None, count: int) -> list[Sample]:
    """Oldest first. Without an anchor, the oldest of all."""
    samples = samples.oldest_first()
    if anchor is None:
        return list(samples[:count])
    if time := anchor.captured_at:
        later = samples.filter(captured_at__gte=time).exclude(captured_at=time, pk__lte=anchor.pk)
        return list(later[:count])
    return _first(
        count, [samples.filter(captured_at=None, pk__gt=anchor.pk), samples.filter(captured_at__isnull=False)]
    )


def _first(count: int, parts: Iterable[SampleQuerySet]) -> list[Sample]:
    found: list[Sample] = []
    for part in parts:
        found += part[: count - len(found)]
    return found

"""Pictures that people go to on purpose, labelled or not."""

from django.http import QueryDict

from ml.errors import InputError
from webapp.labeling.sources.wish import Pick, Wish
from webapp.probe import upkeep, vectors
from webapp.samples import chronology
from webapp.samples.filters import SampleFilter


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
        Pick(frame.pk, heading=f"{time:%A %Y-%m-%d, %Z}" if (time := frame.local_time()) else "")
        for frame in chronology.newer(frames, anchor, wish.count)
    ]


def most_like(wish: Wish) -> list[Pick]:
    if not (sample := wish.anchor()):
        raise InputError("Say which sample to find the like of.")
    if not (ids := vectors.most_like(sample, wish.count)):
        upkeep.hurry(sample)
    return [Pick(pk, heading="This image" if pk == sample.pk else "The most alike first") for pk in ids]

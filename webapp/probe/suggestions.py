"""The head's guesses, worked out as pictures are served so that they are never stale."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from ml.probe.ridge import Head, margins
from webapp.probe import vectors
from webapp.probe.models import StoredHead
from webapp.samples.models import Dataset


class Suggestion(NamedTuple):
    label: str
    margin: float


def suggest(dataset: Dataset, sample_ids: Sequence[int]) -> dict[int, Suggestion]:
    """Leave out the samples that are kept for testing: this does not look."""
    fit = (
        StoredHead.objects.filter(dataset=dataset).values_list("pk", flat=True).first()
        if sample_ids
        else None
    )
    if not (head := fit and _head(dataset.pk, fit)):
        return {}
    embedded = vectors.load(sample_ids)
    scores = head.scores(embedded.pictures.vectors)
    return {
        pk: Suggestion(dataset.classes[best].key, margin)
        for pk, best, margin in zip(
            embedded.ids, scores.argmax(axis=1), margins(scores).tolist(), strict=True
        )
    }


@lru_cache(maxsize=8)
def _head(dataset_id: int, fit: UUID) -> Head | None:
    """`fit` only keys the cache, since a newer one may have just replaced it."""
    stored = StoredHead.objects.filter(dataset=dataset_id).first()
    return Head.from_bytes(bytes(stored.content)) if stored else None

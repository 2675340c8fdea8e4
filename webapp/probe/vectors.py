"""Storing embeddings, and reading them back as arrays."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import F

from ml.networks.catalog import PROBE_LENGTH
from ml.probe import likeness
from ml.probe.lessons import Pictures
from webapp.core.database import in_portions
from webapp.probe.models import Embedding
from webapp.samples.models import Dataset, Sample

STORED_AS = "<f2"
TWIN_SHORTLIST = 32
SIMILAR_SHORTLIST = 2000


class Embedded(NamedTuple):
    ids: list[int]
    pictures: Pictures


def unpack(stored: Iterable[bytes | memoryview]) -> np.ndarray:
    return np.frombuffer(b"".join(stored), STORED_AS).reshape(-1, PROBE_LENGTH).astype(np.float32)


def load(sample_ids: Sequence[int]) -> Embedded:
    """Those of the samples that are embedded, in the same order."""
    found: dict[int, tuple[bytes | memoryview, int]] = {}
    for portion in in_portions(sample_ids):
        rows = Embedding.objects.filter(pk__in=portion)
        found |= {pk: (vector, group) for pk, vector, group in rows.values_list("pk", "vector", "group")}
    ids = [pk for pk in sample_ids if pk in found]
    groups = np.array([found[pk][1] for pk in ids], dtype=np.int64)
    return Embedded(ids, Pictures(unpack(found[pk][0] for pk in ids), groups))


def most_like(sample: Sample, count: int) -> list[int]:
    """Ids in its dataset, its own first. Empty until it is embedded."""
    own = Embedding.objects.filter(pk=sample.pk).first()
    if own is None:
        return []
    ids, sketches = zip(*sample.dataset.embeddings.values_list("pk", "sketch"), strict=True)
    rows = likeness.shortlist(b"".join(sketches), bytes(own.sketch), SIMILAR_SHORTLIST)
    others = load([ids[row] for row in rows if ids[row] != sample.pk])
    cosines = others.pictures.vectors @ unpack([own.vector])[0]
    return [sample.pk, *(others.ids[row] for row in np.argsort(-cosines)[: count - 1])]


class Grouper:
    """Stores new embeddings, each in the group of its nearest twin among those that stand for one.

    Comparing with those alone keeps a slowly changing sky from chaining into one endless group.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        leaders = list(dataset.embeddings.filter(group=F("sample")).values_list("pk", "sketch"))
        self.ids = [pk for pk, _ in leaders]
        self.sketches = bytearray().join(sketch for _, sketch in leaders)

    def store(self, sample_id: int, vector: np.ndarray, fingerprint: bytes) -> None:
        sketch = likeness.sketch(vector)
        near = [self.ids[row] for row in likeness.shortlist(self.sketches, sketch, TWIN_SHORTLIST)]
        twins = [
            (cosine, leader.pk)
            for leader in Embedding.objects.filter(pk__in=near)
            if likeness.are_twins(
                cosine := float(unpack([leader.vector])[0] @ vector), fingerprint, bytes(leader.fingerprint)
            )
        ]
        group = max(twins)[1] if twins else sample_id
        embedding = Embedding(
            sample_id=sample_id,
            dataset=self.dataset,
            group=group,
            sketch=sketch,
            fingerprint=fingerprint,
            vector=vector.astype(STORED_AS).tobytes(),
        )
        # A command and the worker may be at it together.
        Embedding.objects.bulk_create([embedding], ignore_conflicts=True)
        if not twins:
            self.ids.append(sample_id)
            self.sketches += sketch

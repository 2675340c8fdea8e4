"""A job's snapshot and parameters, as ml/ takes them."""

from django.conf import settings

from ml.training import examples
from ml.training.run import RunConfig
from webapp.jobs.models import Job
from webapp.probe import vectors
from webapp.training.models import Snapshot, SnapshotItem, Split

Items = dict[str, list[SnapshotItem]]


def config_of(job: Job, snapshot: Snapshot) -> RunConfig:
    given = {name: value for name, value in job.parameters.items() if name not in ("snapshot", "only", "row")}
    return RunConfig(
        **given, snapshot=str(snapshot), weights_folder=settings.WEIGHTS_DIR, work_folder=job.kept
    )


def items_of(snapshot: Snapshot | None) -> Items:
    everything = list(snapshot.items.select_related("sample__station")) if snapshot else []
    return {split: [item for item in everything if item.split == split] for split in Split.values}


def splits_of(items: Items, with_embeddings: bool = False) -> examples.Splits:
    embedded = vectors.load([item.sample_id for part in items.values() for item in part if with_embeddings])
    known = dict(zip(embedded.ids, embedded.pictures.vectors, strict=True))
    return examples.Splits(
        **{split: [item.example(known.get(item.sample_id)) for item in part] for split, part in items.items()}
    )

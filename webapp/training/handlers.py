"""Runs in a worker, never in the web process."""

from dataclasses import asdict
from uuid import uuid4

from django.conf import settings

from ml.training.run import RunConfig, Splits, train
from webapp.core.storage import store_folder
from webapp.jobs.claim import Claim
from webapp.probe import vectors
from webapp.training.models import ModelVersion, Prediction, Snapshot, Split


def train_model(claim: Claim) -> None:
    job = claim.job
    snapshot = Snapshot.objects.get(pk=job.parameters["snapshot"])
    items = {
        split: list(snapshot.items.filter(split=split).select_related("sample")) for split in Split.values
    }
    known = {}
    if job.parameters["network"] == "probe":
        embedded = vectors.load([item.sample_id for members in items.values() for item in members])
        known = dict(zip(embedded.ids, embedded.pictures.vectors, strict=True))
    splits = Splits(
        **{
            split: [item.example(known.get(item.sample_id)) for item in members]
            for split, members in items.items()
        }
    )
    config = RunConfig(**job.parameters | {"snapshot": str(snapshot)}, weights_folder=settings.WEIGHTS_DIR)
    card, results = train(config, splits, job.scratch / "model", claim.progress)
    with claim.finishing() as outcome:
        version = ModelVersion.objects.create(
            snapshot=snapshot, job=job, folder=f"models/{uuid4()}", card=asdict(card)
        )
        Prediction.objects.bulk_create(
            Prediction.of(version, item.sample, result, truth=item.label)
            for item, result in zip(items[Split.TEST], results, strict=True)
        )
        store_folder(job.scratch / "model", version.folder)
        outcome.update(model=version.pk, url=version.get_absolute_url())

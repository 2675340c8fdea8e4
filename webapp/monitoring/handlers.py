"""Runs in a worker, never in the web process."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from django.urls import reverse

from ml.errors import InputError
from ml.progress import Step
from ml.tasks import TASKS
from ml.training.examples import Example
from ml.training.model import Model
from webapp.jobs.claim import Claim
from webapp.monitoring.deployments import unscored
from webapp.samples.models import Sample
from webapp.training.models import ModelVersion, Prediction

BATCH = 16
BATCHES_PER_TURN = 8
REFRESHED_FIELDS = ["label", "probabilities", "weather_used", "attention", "sample_revision"]

warm_model = lru_cache(maxsize=len(TASKS))(Model.load)


def score_images(claim: Claim) -> None:
    """Newest first, so that the dashboard is right at once and its history fills in after."""
    version = ModelVersion.objects.get(pk=claim.job.parameters["model"])
    model = warm_model(version.path)
    ids = list(unscored(version).newest_first().values_list("id", flat=True))
    for turn, start in enumerate(range(0, len(ids), BATCH), 1):
        claim.progress(Step(start / len(ids), f"{len(ids) - start:,} images to go"))
        samples = list(Sample.objects.filter(pk__in=ids[start : start + BATCH]).select_related("reading"))
        Prediction.objects.bulk_create(
            list(_predict(claim, version, model, samples)),
            update_conflicts=True,
            unique_fields=["version", "is_test", "sample"],
            update_fields=REFRESHED_FIELDS,
        )
        if turn % BATCHES_PER_TURN == 0:
            claim.give_way()
    with claim.finishing() as outcome:
        outcome.update(url=reverse("monitor"))


def _predict(
    claim: Claim, version: ModelVersion, model: Model, samples: Sequence[Sample]
) -> Iterator[Prediction]:
    try:
        results = list(model.predict([Example(sample.file_path, sample.weather) for sample in samples]))
    except InputError as error:
        # One lost file must not keep the others from being scored.
        if len(samples) == 1:
            claim.job.log.create(text=f"{samples[0].path} was not scored. {error}")
            return
        for sample in samples:
            yield from _predict(claim, version, model, [sample])
    else:
        yield from (
            Prediction.of(version, sample, result) for sample, result in zip(samples, results, strict=True)
        )

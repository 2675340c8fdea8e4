"""Runs in a worker, never in the web process."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from django.urls import reverse

from ml.progress import Step
from ml.tasks import TASKS
from ml.training import examples
from ml.training.model import Model
from webapp.jobs.claim import Claim
from webapp.monitoring.deployments import unscored
from webapp.samples.batches import each_readable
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

    def predict(samples: Sequence[Sample]) -> Iterator[examples.Prediction]:
        return model.predict([examples.Example(sample.file_path, sample.weather) for sample in samples])

    ids = list(unscored(version).newest_first().values_list("id", flat=True))
    for turn, start in enumerate(range(0, len(ids), BATCH), 1):
        claim.progress(Step(start / len(ids), f"{len(ids) - start:,} images to go"))
        samples = list(Sample.objects.filter(pk__in=ids[start : start + BATCH]).select_related("reading"))
        Prediction.objects.bulk_create(
            [Prediction.of(version, *pair) for pair in each_readable(samples, predict, claim.job, "scored")],
            update_conflicts=True,
            unique_fields=["version", "is_test", "sample"],
            update_fields=REFRESHED_FIELDS,
        )
        if turn % BATCHES_PER_TURN == 0:
            claim.give_way()
    with claim.finishing() as outcome:
        outcome.update(url=reverse("monitor"))

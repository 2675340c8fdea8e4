"""Runs in a worker, never in the web process."""

import time
from collections.abc import Iterator, Sequence

from django.urls import reverse

from ml.progress import Step
from ml.training import examples
from webapp.jobs.claim import Claim, Stopped
from webapp.monitoring.deployments import unscored
from webapp.monitoring.models import Deployment
from webapp.samples.batches import each_readable
from webapp.samples.models import Sample, undeleted
from webapp.training.models import Prediction
from webapp.training.predicting import warm_model

BATCH = 32
SECONDS_PER_TURN = 3
REFRESHED_FIELDS = [
    "label",
    "probabilities",
    "weather_used",
    "weather_unused",
    "attention",
    "sample_revision",
]


def score_images(claim: Claim) -> None:
    """Newest first, so that the dashboard is right at once and its history fills in after."""
    deployment = Deployment.objects.filter(version=claim.job.parameters["model"]).first()
    if deployment is None:
        raise Stopped
    version = deployment.version
    model = warm_model(version)

    def predict(samples: Sequence[Sample]) -> Iterator[examples.Prediction]:
        return model.predict([examples.Example(sample.file_path, sample.weather) for sample in samples])

    ids = list(unscored(deployment).newest_first().values_list("id", flat=True))
    turn_ends = time.monotonic() + SECONDS_PER_TURN
    for start in range(0, len(ids), BATCH):
        claim.progress(Step(start / len(ids), f"{len(ids) - start:,} images to go"))
        samples = list(
            Sample.objects.filter(undeleted(), pk__in=ids[start : start + BATCH]).select_related("reading")
        )
        Prediction.objects.bulk_create(
            [Prediction.of(version, *pair) for pair in each_readable(samples, predict, claim.job, "scored")],
            update_conflicts=True,
            unique_fields=["version", "is_test", "sample"],
            update_fields=REFRESHED_FIELDS,
        )
        if time.monotonic() > turn_ends:
            claim.give_way()
    with claim.finishing() as outcome:
        outcome.update(url=reverse("monitor"))

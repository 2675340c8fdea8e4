"""What a dashboard shows of one dataset."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Exists, F, OuterRef, QuerySet
from django.urls import reverse

from webapp.monitoring.deployments import unscored
from webapp.monitoring.models import Deployment
from webapp.samples import tallies
from webapp.samples.models import Dataset
from webapp.training.models import Prediction, PredictionQuerySet


@dataclass
class Board:
    dataset: Dataset
    deployment: Deployment

    @property
    def url(self) -> str:
        return reverse("board", args=[self.dataset.name])

    @property
    def _live(self) -> PredictionQuerySet:
        # SQLite uses an index for IN, but not for the NOT that is_test=False gives.
        return Prediction.objects.all().filter(version=self.deployment.version, is_test__in=[False])

    @property
    def predictions(self) -> QuerySet[Prediction]:
        """Newest picture first, and those of unknown time last."""
        return (
            self._live.filter(sample__dataset=self.dataset)
            .detailed()
            .order_by(F("sample__captured_at").desc(nulls_last=True), "-sample_id")
        )

    def newest_timed(self, count: int) -> QuerySet[Prediction]:
        """By way of the pictures' index, or the database would sort every prediction first."""
        scored = self.dataset.samples.all().filter(
            Exists(self._live.filter(sample=OuterRef("pk"))), captured_at__isnull=False
        )
        return self.predictions.filter(
            sample__in=list(scored.newest_first().values_list("pk", flat=True)[:count])
        )

    @cached_property
    def latest(self) -> Prediction | None:
        return self.predictions.first()

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = dict(
            self._live.filter(sample__dataset=self.dataset).values_list("label").annotate(count=Count("*"))
        )
        return {key: counts.get(key, 0) for key in self.deployment.version.card["classes"]}

    @property
    def scored(self) -> int:
        return sum(self.counts.values())

    @cached_property
    def waiting(self) -> int:
        if self.deployment.scores_after:
            return unscored(self.deployment).filter(dataset=self.dataset).count()
        return tallies.counts(self.dataset).total - self.scored


def boards() -> list[Board]:
    deployments = Deployment.objects.select_related("version", "job")
    return [Board(dataset, one) for one in deployments for dataset in Dataset.objects.filter(task=one.task)]

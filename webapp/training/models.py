import io
from pathlib import Path
from typing import Self

import numpy as np
from django.db import models
from django.urls import reverse

from ml.networks.catalog import NETWORKS, NetworkEntry
from ml.training import examples
from webapp.core.storage import stored_path
from webapp.jobs.models import Job
from webapp.samples.models import Dataset, Sample


class Split(models.TextChoices):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Snapshot(models.Model):
    """Labels, weather and split as they stood when a run was launched."""

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="snapshots")
    split_method = models.CharField(
        max_length=10,
        choices=[
            ("folders", "The test images are those imported from a test folder."),
            ("days", "The test images are whole days of a station, held out of training."),
            (
                "images",
                "Some test images were drawn one by one, so near-identical frames can flatter the scores.",
            ),
            (
                "drawn_days",
                "The test images are whole days, drawn at random and labelled without a suggestion.",
            ),
            (
                "drawn",
                "The test images were drawn one by one at random and labelled without a suggestion. "
                "Near-identical frames can flatter the scores.",
            ),
        ],
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.dataset}, snapshot {self.pk}"

    def split_sizes(self) -> dict[str, int]:
        return dict(self.items.order_by().values_list("split").annotate(models.Count("id")))


class SnapshotItem(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="items")
    sample = models.ForeignKey(Sample, models.PROTECT, related_name="+")
    label = models.CharField(max_length=30)
    split = models.CharField(max_length=10, choices=Split)
    weather = models.JSONField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.sample} in {self.snapshot}"

    def example(self, encoding: np.ndarray | None = None) -> examples.Example:
        return examples.Example(self.sample.file_path, self.weather, self.label, encoding)


class ModelVersion(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="versions")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    folder = models.CharField(max_length=100)
    card = models.JSONField(help_text="A copy of model.json.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.network.title} #{self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("model", args=[self.pk])

    @property
    def path(self) -> Path:
        return stored_path(self.folder)

    @property
    def network(self) -> NetworkEntry:
        return NETWORKS[self.card["network"]]

    @property
    def dataset(self) -> Dataset:
        return self.snapshot.dataset

    @property
    def cannot_predict(self) -> list[str]:
        return [one.key for one in self.dataset.classes if one.key not in self.card["classes"]]


class PredictionQuerySet(models.QuerySet["Prediction"]):
    def detailed(self) -> Self:
        return self.select_related("sample").prefetch_related("sample__station").defer("attention")


class Prediction(models.Model):
    """A run's result on a test image, which never changes, or a deployed model's on any image."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="predictions", db_index=False)
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="predictions")
    is_test = models.BooleanField()
    truth = models.CharField(max_length=30, blank=True, help_text="A test image's label in the snapshot.")
    label = models.CharField(max_length=30)
    probabilities = models.JSONField()
    weather_used = models.JSONField()
    attention = models.BinaryField(help_text="An .npy array of shape (maps, height, width).")
    sample_revision = models.PositiveIntegerField()

    objects = PredictionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "is_test", "sample"], name="one_prediction")
        ]

    def __str__(self) -> str:
        return f"{self.version} on {self.sample}"

    def get_absolute_url(self) -> str:
        return reverse("prediction", args=[self.pk])

    @classmethod
    def of(cls, version: ModelVersion, sample: Sample, result: examples.Prediction, truth: str = "") -> Self:
        attention = io.BytesIO()
        np.save(attention, result.attention.astype(np.float16), allow_pickle=False)
        return cls(
            version=version,
            sample=sample,
            is_test=bool(truth),
            truth=truth,
            label=result.label,
            probabilities=result.probabilities,
            weather_used=result.weather_used,
            attention=attention.getvalue(),
            sample_revision=sample.revision,
        )

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]

    @property
    def attention_maps(self) -> dict[str, list[list[float]]]:
        maps = np.load(io.BytesIO(self.attention), allow_pickle=False).astype(float).round(4)
        return dict(zip(self.version.network.attention_names, maps.tolist(), strict=True))

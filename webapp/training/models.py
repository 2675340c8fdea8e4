import io
from pathlib import Path
from typing import Self

import numpy as np
from django.db import models
from django.urls import reverse

from ml.networks.catalog import NETWORKS, NetworkEntry
from ml.studies.tables import PAPERS, Paper
from ml.tasks import TASKS
from ml.training import examples
from webapp.core.storage import stored_path
from webapp.jobs.models import Job
from webapp.samples.models import TASK_CHOICES, Dataset, Sample, undeleted

FEW_EXAMPLES = 20


class Split(models.TextChoices):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Method(models.TextChoices):
    FOLDERS = "folders", "The test images are those imported from a test folder."
    FOLDERS_ON_SHARED_DAYS = (
        "same_days",
        "The test folder shares all its days with the training images, which can flatter the scores.",
    )
    DAYS = "days", "The test images are whole days of a station, held out of training."
    GROUPS = "groups", "The test images were held out with their near-duplicates, and by whole days if known."
    IMAGES = (
        "images",
        "Some test images were drawn one by one, so near-identical frames can flatter the scores.",
    )
    DRAWN_DAYS = (
        "drawn_days",
        "The test images are whole days, drawn at random and labelled without a suggestion.",
    )
    DRAWN = (
        "drawn",
        "The test images were drawn one by one at random and labelled without a suggestion. "
        "Frames of one day can flatter the scores.",
    )
    TIME = "time", "The test images are later than all the others."


class Snapshot(models.Model):
    """Labels, weather and split as they stood when a run was launched."""

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="snapshots")
    split_method = models.CharField(max_length=10, choices=Method)
    test_from = models.DateField(null=True, help_text="The first day of a test set that was split by time.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.dataset}, snapshot {self.pk}"

    def split_sizes(self) -> dict[str, int]:
        return dict(self.items.order_by().values_list("split").annotate(models.Count("id")))

    @property
    def may_flatter(self) -> bool:
        return self.split_method in (Method.FOLDERS_ON_SHARED_DAYS, Method.IMAGES, Method.DRAWN)

    @property
    def leaks(self) -> models.QuerySet[SnapshotItem]:
        return self.items.exclude(leak="").select_related("sample")


class SnapshotItem(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="items")
    sample = models.ForeignKey(Sample, models.PROTECT, related_name="+")
    label = models.CharField(max_length=30)
    split = models.CharField(max_length=10, choices=Split)
    weather = models.JSONField()
    group = models.CharField(max_length=64, default="", help_text="Shared by pictures too alike to part.")
    leak = models.TextField(default="", help_text="Why a test picture stays out of the score.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.sample} in {self.snapshot}"

    def example(self, encoding: np.ndarray | None = None) -> examples.Example:
        sample = self.sample
        return examples.Example(
            sample.file_path,
            self.weather,
            self.label,
            encoding,
            group=self.group,
            station=sample.station.name if sample.station else "",
            is_leaked=bool(self.leak),
        )


class ModelVersion(models.Model):
    """An uploaded version has a snapshot only if it was scored on one here."""

    task = models.CharField(max_length=20, choices=TASK_CHOICES)
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="versions")
    is_uploaded = models.BooleanField(default=False)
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
    def dataset(self) -> Dataset | None:
        return self.snapshot.dataset if self.snapshot else None

    @property
    def cannot_predict(self) -> list[str]:
        return [key for key in TASKS[self.task].class_keys if key not in self.card["classes"]]

    @property
    def few_examples(self) -> dict[str, int]:
        """The classes that it learnt from few pictures, with their counts."""
        return {key: count for key, count in self.card.get("examples", {}).items() if count < FEW_EXAMPLES}

    @property
    def backbones(self) -> list[str]:
        options = self.card["recipe"]["options"]
        return list(filter(None, options.get("members") or [options.get("weights", self.network.backbone)]))

    @property
    def fastest_form(self) -> str:
        return next((form["name"] for form in self.card.get("forms", []) if form["is_accurate"]), "")

    @property
    def has_onnx(self) -> bool:
        return any(
            form["name"] == "onnx-float32" and form["is_accurate"] for form in self.card.get("forms", [])
        )

    @property
    def share_seen(self) -> float:
        """Of each side of a picture, which its attention maps cover."""
        return self.card["recipe"]["crop"] / self.card["recipe"]["resize"]


class Study(models.Model):
    """A paper's tables, trained and scored on one snapshot."""

    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="studies")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    paper = models.CharField(max_length=20)
    results = models.JSONField(help_text="What ml.studies.running.run_study gave.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.source.title} study #{self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @property
    def source(self) -> Paper:
        return PAPERS[self.paper]


class PredictionQuerySet(models.QuerySet["Prediction"]):
    def detailed(self) -> Self:
        shown = self.filter(models.Q(is_test=True) | undeleted("sample__dataset"))
        return shown.select_related("sample").prefetch_related("sample__station").defer("attention")


class Prediction(models.Model):
    """A run's result on a test image, which never changes, or a deployed model's on any image."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="predictions", db_index=False)
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="predictions")
    is_test = models.BooleanField()
    truth = models.CharField(max_length=30, blank=True, help_text="A test image's label in the snapshot.")
    label = models.CharField(max_length=30)
    probabilities = models.JSONField()
    weather_used = models.JSONField()
    weather_unused = models.JSONField(
        default=dict, help_text="Why each of the model's other variables was not."
    )
    attention = models.BinaryField(help_text="An .npy array of shape (maps, height, width).")
    sample_revision = models.PositiveIntegerField()

    objects = PredictionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "is_test", "sample"], name="one_prediction")
        ]
        # The rows are large, and dashboards count them by label.
        indexes = [
            models.Index(fields=["version", "is_test", "label", "sample"], name="predictions_by_label")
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
            weather_unused=result.weather_unused,
            attention=attention.getvalue(),
            sample_revision=sample.revision,
        )

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]

    @property
    def attention_maps(self) -> dict[str, list[list[float]]]:
        return self.version.network.named_maps(np.load(io.BytesIO(self.attention), allow_pickle=False))

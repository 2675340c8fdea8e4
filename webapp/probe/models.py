import uuid

from django.db import models
from django.utils import timezone

from webapp.jobs.models import Job
from webapp.samples.models import Assurance, Dataset, Sample, Status


class Embedding(models.Model):
    """What DINOv2 makes of one sample. It never changes."""

    sample = models.OneToOneField(Sample, models.CASCADE, primary_key=True, related_name="embedding")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="embeddings", db_index=False)
    group = models.BigIntegerField(help_text="The id of the sample that stands for its near-duplicates.")
    sketch = models.BinaryField()
    fingerprint = models.BinaryField()
    vector = models.BinaryField(help_text="768 little-endian float16.")

    class Meta:
        # Holds all that a search reads first, so that it need not page through the vectors.
        indexes = [models.Index(fields=["dataset", "group", "sample", "sketch"])]

    def __str__(self) -> str:
        return f"Embedding of {self.sample}"


class Probe(models.Model):
    """What the worker has made of a dataset's labels so far."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="probe")
    # One job, run again and again, or the list of jobs would hold little else.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # The dataset's count of changes when the last job began, and when its labels were last weighed.
    seen_changes = models.PositiveBigIntegerField(null=True)
    weighed_changes = models.PositiveBigIntegerField(null=True)
    weigh_after = models.DateTimeField(null=True)
    # The dataset's revision when lots were drawn, and when no picture was left to embed.
    drawn_revision = models.PositiveIntegerField(null=True)
    embedded_revision = models.PositiveIntegerField(null=True)
    urgent = models.ForeignKey(
        Sample, models.SET_NULL, null=True, related_name="+", help_text="To embed next."
    )
    learnt_from = models.PositiveIntegerField(default=0)
    tested_on = models.PositiveIntegerField(default=0)
    right_on = models.PositiveIntegerField(default=0)
    plan = models.JSONField(default=list, help_text="Ids of unlabelled samples, the most instructive first.")

    def __str__(self) -> str:
        return f"Probe of {self.dataset}"

    @property
    def may_weigh(self) -> bool:
        return self.weigh_after is None or self.weigh_after <= timezone.now()


class StoredHead(models.Model):
    """Apart from the Probe, since SQLite writes a whole row to change any of it. Each fit has a new id."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="+")
    content = models.BinaryField(help_text="An ml.probe.ridge.Head, as safetensors.")

    def __str__(self) -> str:
        return f"Head of {self.dataset}"


class DoubtQuerySet(models.QuerySet["Doubt"]):
    def likely_wrong(self) -> DoubtQuerySet:
        """The likeliest first, less those that people have changed or confirmed since."""
        wrong = self.filter(kind=Doubt.Kind.WRONG)
        unchanged = wrong.filter(sample__status=Status.LABELLED, sample__label=models.F("label"))
        return unchanged.exclude(sample__assurance=Assurance.CHECKED)


class Doubt(models.Model):
    """A label that is worth a second look."""

    class Kind(models.TextChoices):
        WRONG = "wrong"
        TWIN = "twin"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="doubts")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="doubts")
    kind = models.CharField(max_length=5, choices=Kind)
    label = models.CharField(max_length=30)
    rival = models.CharField(max_length=30, blank=True, help_text="The likeliest other class.")
    lead = models.FloatField(default=0, help_text="How far that class leads the label, from about -1 to 1.")
    group = models.BigIntegerField()

    objects = DoubtQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind} {self.sample}"

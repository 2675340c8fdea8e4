import uuid

from django.conf import settings
from django.db import models

from webapp.samples.models import Sample


class Source(models.TextChoices):
    PERSON = "person"
    FOLDER = "folder"
    UNDO = "undo"


class Label(models.Model):
    """Append-only. The newest row of a sample is its label; an empty one, left by undo, means none."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="labels")
    label = models.CharField(max_length=30, blank=True)
    source = models.CharField(max_length=10, choices=Source)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    # Chosen by the sender, so that a request that is sent again is stored once.
    uuid = models.UUIDField(unique=True, default=uuid.uuid4)
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undo")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.label

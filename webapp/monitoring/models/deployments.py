from django.conf import settings
from django.db import models

from webapp.jobs.models import Job
from webapp.samples.models import TASK_CHOICES
from webapp.training.models import ModelVersion


class Deployment(models.Model):
    """The model that scores every image of one task."""

    task = models.CharField(max_length=20, choices=TASK_CHOICES, unique=True)
    version = models.OneToOneField(ModelVersion, models.PROTECT, related_name="deployment")
    previous = models.ForeignKey(
        ModelVersion, models.SET_NULL, null=True, related_name="+", help_text="The one to roll back to."
    )
    scores_after = models.PositiveBigIntegerField(
        default=0, help_text="Samples up to this id are left alone."
    )
    deployed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    deployed_at = models.DateTimeField(auto_now_add=True)
    # The newest scoring job, and the sum of the datasets' revisions when it was queued.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    seen_revision = models.PositiveBigIntegerField(null=True)

    class Meta:
        ordering = ["task"]

    def __str__(self) -> str:
        return f"{self.version} for {self.task}"

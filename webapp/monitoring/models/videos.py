from pathlib import Path

from django.db import models
from django.urls import reverse

from webapp.core.storage import stored_path
from webapp.jobs.models import Job


class VideoScan(models.Model):
    """An uploaded video's timeline and chosen frames. The video itself is not kept."""

    name = models.CharField(max_length=250)
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    model_id = models.PositiveBigIntegerField(help_text="0 is the starter.")
    folder = models.CharField(max_length=100, blank=True)
    result = models.JSONField(null=True, help_text="What `scan_video --json` gives. Null until it is done.")
    frames = models.JSONField(default=list, help_text="The times of the frames that are kept, in seconds.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("video", args=[self.pk])

    def frame_path(self, number: int) -> Path:
        return stored_path(f"{self.folder}/{number}.jpg")

    def frame_url(self, number: int) -> str:
        return f"{reverse('api:videoscan-frame', args=[self.pk])}?number={number}"

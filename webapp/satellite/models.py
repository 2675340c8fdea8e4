from pathlib import Path

from django.db import models
from django.urls import reverse

from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.core.storage import stored_path
from webapp.jobs.models import Job


class Site(models.Model):
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True, validators=[validate_name])

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("site", args=[self.pk])


class Scene(models.Model):
    """One date of a site. Its files keep their names, since a mask's name can tell its kind."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="scenes")
    name = models.CharField(max_length=255)
    date = models.DateField(null=True)
    file = models.CharField(max_length=400)
    mask = models.CharField(max_length=400, blank=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    band_names = models.JSONField()
    cloud_share = models.FloatField(null=True, help_text="Null without a mask.")

    class Meta:
        ordering = ["date", "name"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_scene_per_name")]

    def __str__(self) -> str:
        return str(self.date or self.name)

    @property
    def path(self) -> Path:
        return stored_path(self.file)

    @property
    def mask_path(self) -> Path | None:
        return stored_path(self.mask) if self.mask else None

    @property
    def thumbnail_url(self) -> str:
        return reverse("api:scene-image", args=[self.pk])


class Reconstruction(models.Model):
    target = models.ForeignKey(Scene, models.PROTECT, related_name="reconstructions")
    references = models.ManyToManyField(Scene, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    method = models.CharField(max_length=30)
    folder = models.CharField(max_length=100)
    summary = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.target.site}, {self.target}"

    def get_absolute_url(self) -> str:
        return reverse("reconstruction", args=[self.pk])

    def path(self, name: str) -> Path:
        return stored_path(f"{self.folder}/{name}")

    def file_url(self, name: str) -> str:
        return reverse("api:reconstruction-file", args=[self.pk, name])

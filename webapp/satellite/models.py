from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.models import F
from django.urls import reverse

from ml.cloud_removal.calibration import Calibration
from ml.cloud_removal.terms import MIN_TRAINING_PIXELS
from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.core.storage import stored_path
from webapp.jobs.models import Job

if TYPE_CHECKING:
    from ml.cloud_removal import scenes

NO_MASK = "none"
# The folder of files that were uploaded without one.
LOOSE = "Uploaded files"
LAYERS = {"cloudy": "Before", "filled": "After", "uncertainty": "Uncertainty"}
JOB_KINDS = ("remove_clouds", "cloud_experiment", "import_scenes")


class Site(models.Model):
    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True, validators=[validate_name])

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("site", args=[self.pk])

    @property
    def cover(self) -> Scene | None:
        return self.scenes.order_by(
            F("cloud_share").asc(nulls_last=True), F("date").desc(nulls_last=True)
        ).first()


class Scene(models.Model):
    """One date of a site. Its files never change, and a new mask gets a new name."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="scenes")
    name = models.CharField(max_length=255)
    date = models.DateField(null=True)
    file = models.CharField(max_length=400)
    mask = models.CharField(max_length=400, blank=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    band_names = models.JSONField()
    cloud_share = models.FloatField(null=True, help_text="Null without a mask.")
    # Null in a scene from before they were kept, until `calibration` is first asked for.
    scale = models.FloatField(null=True)
    offset = models.FloatField(null=True)
    calibration_source = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = [F("date").asc(nulls_first=True), "name"]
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
    def is_overcast(self) -> bool:
        return (1 - (self.cloud_share or 0)) * self.width * self.height < MIN_TRAINING_PIXELS

    @property
    def calibration(self) -> Calibration:
        if self.scale is not None and self.offset is not None:
            return Calibration(self.scale, self.offset, self.calibration_source)
        from ml.cloud_removal import scenes

        with scenes.open_scene(scenes.Scene(self.path)) as reader:
            self.calibrate(reader.calibration)
        self.save(update_fields=["scale", "offset", "calibration_source"])
        return reader.calibration

    def calibrate(self, calibration: Calibration) -> None:
        self.scale, self.offset, self.calibration_source = astuple(calibration)

    @property
    def source(self) -> scenes.Scene:
        from ml.cloud_removal import scenes

        return scenes.Scene(self.path, self.mask_path, calibration=self.calibration)

    @property
    def thumbnail_name(self) -> str:
        return f"{self.file}.png"

    @property
    def thumbnail_url(self) -> str:
        return reverse("api:scene-image", args=[self.pk])


class Result(models.Model):
    """What a job made from a target and its references, with a folder of files."""

    references = models.ManyToManyField(Scene, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    folder = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse(str(self._meta.model_name), args=[self.pk])

    def path(self, name: str) -> Path:
        return stored_path(f"{self.folder}/{name}")

    def file_url(self, name: str) -> str:
        return reverse(f"api:{self._meta.model_name}-file", args=[self.pk, name])


class Reconstruction(Result):
    target = models.ForeignKey(Scene, models.PROTECT, related_name="reconstructions")
    method = models.CharField(max_length=30)
    summary = models.JSONField()
    mask = models.CharField(
        max_length=400, blank=True, help_text="The target's at the time, if that is known."
    )

    def __str__(self) -> str:
        return f"{self.target.site}, {self.target}"

    @property
    def is_stale(self) -> bool:
        return self.mask not in ("", self.target.mask or NO_MASK)

    @property
    def check_now(self) -> dict[str, Any] | None:
        """The check, with its errors at the scale that the target has now."""
        if not (check := self.summary.get("check")):
            return None
        factor = self.target.calibration.scale / self.summary["calibration"]["scale"]
        whole, *bands = (one | {"rmse": one["rmse"] * factor} for one in (check, *check["bands"]))
        return whole | {"bands": bands}


class Experiment(Result):
    target = models.ForeignKey(Scene, models.PROTECT, related_name="experiments")
    figures = models.JSONField()

    def __str__(self) -> str:
        return f"The paper's experiment on {self.target.site}, {self.target}"

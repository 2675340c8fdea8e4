import uuid

from django.conf import settings
from django.db import models

from webapp.samples.models import Sample


class Source(models.TextChoices):
    PERSON = "person"
    FOLDER = "folder"
    FILE = "file"
    UNDO = "undo"


class LabelQuerySet(models.QuerySet["Label"]):
    def standing(self) -> LabelQuerySet:
        """Neither an undo, nor undone."""
        return self.exclude(models.Exists(Label.objects.filter(undoes=models.OuterRef("pk")))).exclude(
            source=Source.UNDO
        )


class Label(models.Model):
    """Append-only. `verdicts.resolve` says what a sample's rows come to."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="labels")
    label = models.CharField(
        max_length=30,
        blank=True,
        help_text='A class, "later", or why the picture is unusable. An undo holds what it brought back.',
    )
    source = models.CharField(max_length=10, choices=Source)
    origin = models.TextField(blank=True, help_text="The file that an imported label came from.")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    is_blind = models.BooleanField(
        default=False,
        help_text="Given without seeing other labels, so it stands beside them and does not replace them.",
    )
    suggestion = models.CharField(
        max_length=30, blank=True, help_text="The class that was suggested on screen."
    )
    as_of = models.DateTimeField(null=True, help_text="When its page or spreadsheet was made, if known.")
    first_opinion = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    # Chosen by the sender, so that a request that is sent again is stored once.
    uuid = models.UUIDField(unique=True, default=uuid.uuid4)
    batch = models.UUIDField(null=True, db_index=True, help_text="Shared by the labels of one bulk action.")
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undo")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = LabelQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.label

    @property
    def voice(self) -> str:
        """Whose opinion this is, in words."""
        return str(self.author) if self.source == Source.PERSON else self.origin or "Imported folder"


class Priority(models.Model):
    """Puts a sample at the head of its queue while it is unlabelled."""

    sample = models.OneToOneField(Sample, models.CASCADE, primary_key=True, related_name="priority")

    def __str__(self) -> str:
        return f"Priority for {self.sample}"


class Lease(models.Model):
    """Keeps a sample out of other people's queues while it is in one browser tab's."""

    sample = models.OneToOneField(Sample, models.CASCADE, primary_key=True, related_name="lease")
    visit = models.UUIDField(db_index=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.sample} until {self.expires_at}"

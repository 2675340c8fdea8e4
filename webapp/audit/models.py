from typing import Any, NoReturn

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise TypeError("The audit trail is append-only.")


class EntryQuerySet(models.QuerySet["Entry"]):
    update = delete = _refuse


class Entry(models.Model):
    """It holds names and no foreign keys, so nothing that happens later alters it."""

    class Action(models.TextChoices):
        CREATED = "created"
        CHANGED = "changed"
        DELETED = "deleted"
        REQUESTED = "requested"
        REFUSED = "refused"
        LOCKED = "locked"

    time = models.DateTimeField(default=timezone.now)
    user = models.TextField(blank=True, help_text="Empty for a command, or someone not signed in.")
    address = models.TextField(blank=True, help_text="Where the request came from.")
    request = models.TextField(help_text="Its method and path, or the command.")
    action = models.CharField(max_length=10, choices=Action)
    kind = models.TextField(blank=True, help_text="Of the object, such as `camera`.")
    object_id = models.BigIntegerField(null=True)
    name = models.TextField(blank=True, help_text="Of the object, at the time.")
    changes = models.JSONField(
        default=dict, encoder=DjangoJSONEncoder, help_text="Each changed field's `before` and `after`."
    )

    objects = EntryQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.action} {self.kind} {self.name}"

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            _refuse()
        super().save(**options)

    delete = _refuse

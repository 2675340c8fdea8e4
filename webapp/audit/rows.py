"""The tables whose rows the trail describes, and how a change to one is written down without its secrets."""

import re
from functools import cache
from typing import Any

from django.apps import apps
from django.db.models import Field, Model

from webapp.audit.models import Entry

Row = dict[str, Any]

# With no fields named, all are compared.
WATCHED: dict[str, tuple[str, ...]] = {
    "accounts.User": ("username", "role", "is_active", "password"),
    "accounts.Token": ("name", "user"),
    "jobs.Job": ("title", "status", "cancel_requested"),
    "weather.Station": (),
    "samples.Dataset": (),
    "training.ModelVersion": ("task", "is_uploaded"),
    "monitoring.Deployment": ("task", "version", "previous"),
    "monitoring.Camera": (),
    "monitoring.Channel": (),
    "satellite.Site": (),
    "satellite.Scene": ("name", "site"),
    "satellite.Reconstruction": ("target",),
    "satellite.Experiment": ("target",),
}
BOOKKEEPING = ("id", "revision", "created_at")
SECRET = re.compile(r"password|secret|token|digest|key|address|url|Camera\.username")
HIDDEN = "(hidden)"


@cache
def watched() -> dict[type[Model], list[Field]]:
    return {
        (model := apps.get_model(label)): [
            field
            for field in model._meta.concrete_fields
            if (field.name in names if names else field.name not in BOOKKEEPING)
        ]
        for label, names in WATCHED.items()
    }


def rows_of(model: type[Model], **filters: Any) -> dict[int, Row]:
    names = [field.name for field in watched()[model]]
    return {row.pop("pk"): row for row in model._base_manager.filter(**filters).values("pk", *names)}


def identity(model: type[Model], pk: int, row: Row) -> dict[str, Any]:
    name = next((row[one] for one in ("name", "title", "username", "task") if one in row), "")
    return {"kind": str(model._meta.verbose_name), "object_id": pk, "name": name}


def difference(model: type[Model], pk: int, before: Row, after: Row) -> dict[str, Any]:
    """An entry's fields. A row that does not exist is empty."""
    changes = {}
    for field in watched()[model]:
        old, new = before.get(field.name), after.get(field.name)
        if old != new and (old not in field.empty_values or new not in field.empty_values):
            changes[field.name] = {"before": _shown(field, old), "after": _shown(field, new)}
    # A dataset is deleted by a mark, so that it can be restored.
    if not after or (after.get("deleted_at") and not before.get("deleted_at")):
        return {"action": Entry.Action.DELETED, "changes": changes, **identity(model, pk, before)}
    action = Entry.Action.CHANGED if before else Entry.Action.CREATED
    return {"action": action, "changes": changes, **identity(model, pk, after)}


def _shown(field: Any, value: Any) -> Any:
    if value in field.empty_values:
        return None
    if SECRET.search(f"{field.model.__name__}.{field.name}"):
        return HIDDEN
    if field.is_relation:
        return str(field.related_model._base_manager.filter(pk=value).first() or value)
    return value

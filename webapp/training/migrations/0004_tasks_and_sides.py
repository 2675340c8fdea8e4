from django.apps.registry import Apps
from django.db import migrations
from django.db.models import OuterRef, Subquery


def fill(apps: Apps, schema_editor: object) -> None:
    """A picture stays on the side that the latest run put it on."""
    snapshots = apps.get_model("training", "Snapshot").objects.filter(pk=OuterRef("snapshot"))
    apps.get_model("training", "ModelVersion").objects.update(
        task=Subquery(snapshots.values("dataset__task"))
    )
    items = apps.get_model("training", "SnapshotItem").objects
    latest = items.filter(sample=OuterRef("pk")).order_by("-snapshot").values("split")[:1]
    used = apps.get_model("samples", "Sample").objects.filter(pk__in=items.values("sample"))
    used.update(side=Subquery(latest))
    used.filter(side="test").update(is_reserved=True)
    used.exclude(side="test").update(is_reserved=False)


class Migration(migrations.Migration):
    dependencies = [("training", "0003_registry"), ("samples", "0003_registry")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]

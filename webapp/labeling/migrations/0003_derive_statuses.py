"""Give samples that were labelled before there were statuses their status, labeller and tallies."""

from typing import Any

from django.db import migrations
from django.db.models import Count, OuterRef, Subquery


def derive(apps: Any, schema_editor: Any) -> None:
    Sample, Tally = apps.get_model("samples", "Sample"), apps.get_model("samples", "Tally")
    Label = apps.get_model("labeling", "Label")
    standing = Label.objects.filter(sample=OuterRef("pk"), undoes=None, undo=None).order_by("-id")
    labelled = Sample.objects.exclude(label="")
    labelled.update(status="labelled", assurance="imported")
    by_people = labelled.annotate(source=Subquery(standing.values("source")[:1])).filter(source="person")
    by_people.update(assurance="single", labeller=Subquery(standing.values("author")[:1]))
    by_people.filter(label=Subquery(standing.values("label")[1:2])).update(assurance="checked")
    counts = Sample.objects.values("dataset_id", "status", "label").annotate(count=Count("id")).order_by()
    Tally.objects.all().delete()
    Tally.objects.bulk_create(Tally(**row) for row in counts)


class Migration(migrations.Migration):
    dependencies = [("labeling", "0002_opinions"), ("samples", "0002_opinions")]
    operations = [migrations.RunPython(derive, migrations.RunPython.noop)]

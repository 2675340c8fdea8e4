from django.db.models import Exists, OuterRef, Q, QuerySet, Sum

from ml.errors import InputError
from webapp.core.names import clean_name
from webapp.samples.models import Dataset, Status
from webapp.weather.models import Station


def checked_name(name: str, task: str) -> str:
    """The cleaned name, unless it is taken by a deleted dataset, or one of another task."""
    name = clean_name(name)
    if Dataset.with_deleted.deleted().filter(name=name).exists():
        raise InputError(f"{name!r} stands for a deleted dataset. Choose another name.")
    if other := Dataset.objects.filter(name=name).exclude(task=task).first():
        raise InputError(
            f"The dataset {name!r} is for the {other.task} task, not {task}. Choose another name."
        )
    return name


def with_counts(deleted: bool = False) -> QuerySet[Dataset]:
    chosen = Dataset.with_deleted.restorable() if deleted else Dataset.objects.all()
    return chosen.annotate(
        images=Sum("tallies__count", default=0),
        labelled=Sum("tallies__count", filter=~Q(tallies__label=""), default=0),
        unlabelled=Sum("tallies__count", filter=Q(tallies__status=Status.OPEN), default=0),
    ).order_by("name")


def named(name: str) -> Dataset:
    try:
        return Dataset.objects.get(name=name)
    except Dataset.DoesNotExist:
        if Dataset.with_deleted.restorable().filter(former_name=name).exists():
            raise InputError(
                f"The dataset {name!r} has been deleted. An admin can undo that on the Data page."
            ) from None
        known = ", ".join(Dataset.objects.values_list("name", flat=True)) or "none; import images first"
        raise InputError(f"There is no dataset {name!r}. Datasets: {known}.") from None


def stations(dataset: Dataset) -> QuerySet[Station]:
    return Station.objects.filter(Exists(dataset.samples.filter(station=OuterRef("pk"))))

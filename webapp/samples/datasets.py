from django.db.models import Count, Q, QuerySet

from ml.errors import InputError
from webapp.core.names import clean_name
from webapp.samples.models import Dataset


def checked_name(name: str, task: str) -> str:
    """The cleaned name, unless it is taken by a dataset of another task."""
    name = clean_name(name)
    if other := Dataset.objects.filter(name=name).exclude(task=task).first():
        raise InputError(
            f"The dataset {name!r} is for the {other.task} task, not {task}. Choose another name."
        )
    return name


def with_counts() -> QuerySet[Dataset]:
    return Dataset.objects.annotate(
        images=Count("samples"),
        labelled=Count("samples", filter=~Q(samples__label="")),
        unlabelled=Count("samples", filter=Q(samples__label="")),
    ).order_by("name")


def label_counts(dataset: Dataset) -> dict[str, int]:
    """Images of each class in the task's order, and under "" those without a label."""
    counts = dict(dataset.samples.values_list("label").annotate(Count("id")))
    return {key: counts.get(key, 0) for key in [*(image_class.key for image_class in dataset.classes), ""]}

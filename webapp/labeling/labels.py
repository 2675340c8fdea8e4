"""The only code that writes labels, and with them Sample.label."""

from collections.abc import Sequence
from uuid import UUID, uuid4

from django.db import transaction

from ml.errors import InputError
from ml.tasks import TASKS
from webapp.accounts.models import User
from webapp.core.database import update_each
from webapp.labeling.models import Label, Source
from webapp.samples.models import Sample


@transaction.atomic
def append(labels: Sequence[Label]) -> None:
    Label.objects.bulk_create(labels)
    for label in labels:
        label.sample.label = label.label
    update_each(Sample, [label.sample for label in labels], ["label"])


@transaction.atomic
def give(sample: Sample, key: str, author: User, uuid: UUID | None = None) -> Label:
    keys = TASKS[sample.dataset.task].class_keys
    if key not in keys:
        raise InputError(f"{key!r} is not a class of this dataset. Use one of: {', '.join(keys)}.")
    if uuid and (earlier := Label.objects.filter(uuid=uuid).first()):
        if (earlier.sample_id, earlier.label, earlier.author_id) != (sample.pk, key, author.pk):
            raise InputError("That uuid belongs to another label.")
        return earlier
    label = Label(sample=sample, label=key, source=Source.PERSON, author=author, uuid=uuid or uuid4())
    append([label])
    return label


@transaction.atomic
def undo(label: Label, author: User) -> Label:
    """Bring back what the picture had before `label`. Undoing twice changes nothing more."""
    if label.author_id != author.pk or label.source != Source.PERSON:
        raise InputError("You can undo only labels that you gave.")
    if done := Label.objects.filter(undoes=label).first():
        return done
    standing = label.sample.labels.filter(undoes=None, undo=None).order_by("-id")
    newest, *before = standing[:2]
    if newest != label:
        raise InputError(f"{label.sample} has been labelled again since, so nothing was undone.")
    restored = Label(
        sample=label.sample,
        label=before[0].label if before else "",
        source=Source.UNDO,
        author=author,
        undoes=label,
    )
    append([restored])
    return restored

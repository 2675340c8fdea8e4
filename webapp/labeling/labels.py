"""The only code that writes labels, and with them the derived fields of samples."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import transaction

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.core.database import in_portions, in_turns, update_each
from webapp.labeling import verdicts
from webapp.labeling.models import Label, Lease, Source
from webapp.samples import tallies
from webapp.samples.models import Sample, Status

Histories = dict[int, list[Label]]


class Undone(NamedTuple):
    undone: int
    overruled: int


def histories(sample_ids: Collection[int]) -> Histories:
    """The standing labels of each sample, oldest first."""
    found = defaultdict(list)
    for label in Label.objects.standing().filter(sample__in=sample_ids).order_by("sample", "id"):
        found[label.sample_id].append(label)
    return found


@transaction.atomic
def give(label: Label) -> Label:
    """Store a person's label, unless its uuid shows that it has arrived before."""
    if earlier := Label.objects.filter(uuid=label.uuid).first():
        if _essence(earlier) != _essence(label):
            raise InputError("That uuid belongs to another label.")
        return earlier
    _append_from_person([label])
    return label


@transaction.atomic
def give_batch(labels: Sequence[Label], batch: UUID) -> None:
    if earlier := list(Label.objects.filter(batch=batch)):
        if list(map(_essence, earlier)) != list(map(_essence, labels)):
            raise InputError("That uuid belongs to another batch.")
        return
    for label in labels:
        label.batch = batch
    _append_from_person(labels)


@transaction.atomic
def offer(labels: Sequence[Label]) -> list[Label]:
    """Store those imported labels that say something new, and give them.

    A blind one that contradicts a sample's label makes it disputed, unless that was weighed before.
    """
    ids = {label.sample_id for label in labels}
    past, new = histories(ids), []
    for label in labels:
        known = past[label.sample_id]
        label.is_blind |= _is_stale(label, [one for one in known if one.source == Source.PERSON])
        if _is_news(label, known):
            known.append(label)
            new.append(label)
    _store(new, past)
    return new


@transaction.atomic
def undo(label: Label, author: User) -> Label:
    """Bring back what the picture had before `label`. Undoing twice changes nothing more."""
    if label.author_id != author.pk or label.source != Source.PERSON:
        raise InputError("You can undo only labels that you gave.")
    if done := Label.objects.filter(undoes=label).first():
        return done
    if not (undos := _take_back([label], author)):
        raise InputError(f"{label.sample} has been labelled again since, so nothing was undone.")
    return undos[0]


def undo_batch(batch: UUID, author: User) -> Undone:
    members = Label.objects.filter(batch=batch)
    if not author.is_admin and members.exclude(author=author).exists():
        raise InputError("You can undo only labels that you gave.")
    # Newest first, since a file may have labelled one picture twice.
    for ids in in_turns(in_portions(list(members.standing().order_by("-id").values_list("pk", flat=True)))):
        with transaction.atomic():
            _take_back(list(Label.objects.standing().filter(pk__in=ids).order_by("-id")), author)
    overruled = members.standing().count()
    return Undone(members.count() - overruled, overruled)


def _is_stale(label: Label, others: Sequence[Label]) -> bool:
    """A decision cannot overrule a label that came after what its author saw."""
    return any(label.as_of and other.created_at and other.created_at > label.as_of for other in others)


def _is_news(label: Label, known: Sequence[Label]) -> bool:
    if label.label == Status.LATER:
        return not known
    if label.is_blind:
        return verdicts.meaning(label.label) not in {verdicts.meaning(one.label) for one in known}
    return {one.label for one in verdicts.opinions(known)} != {label.label}


def _essence(label: Label) -> tuple[int, str, int | None]:
    return label.sample_id, label.label, label.author_id


def _append_from_person(labels: Sequence[Label]) -> None:
    past = histories({label.sample_id for label in labels})
    for label in labels:
        label.source, known = Source.PERSON, past[label.sample_id]
        if label.is_blind and label.label != Status.LATER:
            people = [one for one in verdicts.opinions(known) if one.source == Source.PERSON]
            if people and people[0].author_id != label.author_id:
                label.first_opinion = people[0]
        label.is_blind |= _is_stale(label, [one for one in known if one.author_id != label.author_id])
        known.append(label)
    _store(labels, past)


def _take_back(labels: Sequence[Label], author: User) -> list[Label]:
    """A label that someone has since replaced is left alone."""
    past, undos = histories({label.sample_id for label in labels}), []
    for label in labels:
        known = past[label.sample_id]
        if all(later.is_blind for later in known[known.index(label) + 1 :]):
            known.remove(label)
            outcome = verdicts.resolve(known)
            restored = outcome.label or outcome.reason or (known[-1].label if known else "")
            undos.append(
                Label(
                    sample_id=label.sample_id, label=restored, source=Source.UNDO, author=author, undoes=label
                )
            )
    _store(undos, past)
    return undos


def _store(labels: Sequence[Label], standing: Histories) -> None:
    """`standing` is each sample's history as it will be with `labels`."""
    samples = Sample.objects.select_related("dataset").in_bulk({label.sample_id for label in labels})
    for label in labels:
        if label.sample_id not in samples:
            raise InputError(f"There is no sample {label.sample_id}.")
        label.sample = samples[label.sample_id]
        _check(label)
    Label.objects.bulk_create(labels)
    differences: Counter[tuple[int, str, str]] = Counter()
    for sample in samples.values():
        differences[sample.dataset_id, sample.status, sample.label] -= 1
        vars(sample).update(verdicts.resolve(standing[sample.pk])._asdict())
        differences[sample.dataset_id, sample.status, sample.label] += 1
    update_each(Sample, samples.values(), verdicts.Outcome._fields)
    tallies.add(differences)
    # A picture that is put off stays with the tab that has it, so that it does not come round again.
    finished = [one.sample_id for one in labels if one.source == Source.PERSON and one.label != Status.LATER]
    Lease.objects.filter(pk__in=finished).delete()


def _check(label: Label) -> None:
    keys = label.sample.dataset.class_keys
    if label.source != Source.UNDO and label.label not in (*keys, *verdicts.ASIDES):
        raise InputError(
            f"{label.label!r} is not a class of this dataset. Use one of: {', '.join(keys)}. "
            f"To set a picture aside, use one of: {', '.join(verdicts.ASIDES)}."
        )
    if label.suggestion not in ("", *keys):
        raise InputError(f"The suggestion {label.suggestion!r} is not a class of this dataset.")

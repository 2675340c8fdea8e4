"""How often blind second opinions match the first."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Count

from webapp.accounts.models import User
from webapp.labeling.models import Label, Source
from webapp.labeling.verdicts import meaning
from webapp.samples.models import Dataset, Status

Pair = tuple[object, object]


class Score(NamedTuple):
    pairs: int
    agreement: float | None
    kappa: float | None


class Person(NamedTuple):
    name: str
    labels: int
    score: Score


class Agreement(NamedTuple):
    overall: Score
    by_class: dict[str, Score]
    by_person: list[Person]


def score(pairs: Sequence[Pair]) -> Score:
    """Cohen's kappa has no value when both sides only ever gave one and the same answer."""
    if not pairs:
        return Score(0, None, None)
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    observed = sum(first == second for first, second in pairs) / len(pairs)
    by_chance = sum(count * seconds[key] for key, count in firsts.items()) / len(pairs) ** 2
    return Score(len(pairs), observed, (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None)


def class_score(pairs: Sequence[Pair], key: str) -> Score:
    """Of the pairs where either side chose the class, the share where both did. Kappa is against the rest."""
    involved = score([pair for pair in pairs if key in pair])
    return involved._replace(kappa=score([(first == key, second == key) for first, second in pairs]).kappa)


def measure(dataset: Dataset) -> Agreement:
    """Opinions count as they were given, whatever a review decided later."""
    seconds = Label.objects.standing().filter(
        first_opinion__isnull=False, first_opinion__undo=None, sample__dataset=dataset
    )
    # Of someone's several answers on one picture, the newest.
    compared = {
        (sample, second_author): ((first_author, meaning(first)), (second_author, meaning(second)))
        for sample, first_author, first, second_author, second in seconds.values_list(
            "sample", "first_opinion__author", "first_opinion__label", "author", "label"
        )
    }.values()
    pairs = [(first[1], second[1]) for first, second in compared]
    own_pairs: dict[Any, list[Pair]] = {}
    for both in compared:
        for (author, own), (_, other) in (both, both[::-1]):
            own_pairs.setdefault(author, []).append((own, other))
    given = Label.objects.standing().filter(sample__dataset=dataset, source=Source.PERSON)
    labelled = dict(given.order_by().values_list("author").annotate(Count("sample", distinct=True)))
    return Agreement(
        score(pairs),
        {key: class_score(pairs, key) for key in (*dataset.class_keys, Status.UNUSABLE.value)},
        [
            Person(user.username, labelled.get(user.pk, 0), score(own_pairs.get(user.pk, [])))
            for user in User.objects.filter(pk__in={*labelled, *own_pairs})
        ],
    )

"""Holding images back for testing and validation. Free of torch."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ml.errors import InputError
from ml.training.examples import Example, Splits

VALIDATION_SHARE = 0.15
# One to learn from and one to validate on.
MIN_PER_CLASS = 2
RARE_SHARE = 0.04


class HeldOut(NamedTuple):
    indices: set[int]
    # Classes with too few groups, whose images were drawn one by one.
    ungrouped: set[str]


def hold_out(
    labels: Sequence[str],
    groups: Sequence[str],
    share: float,
    leave: int,
    settled: Mapping[int, bool] | None = None,
) -> HeldOut:
    """About `share` of each class, in whole groups. Large groups can make that up to half.

    `settled` tells whether images that already have a side are held out. They stay there, and the rest of
    their groups join them. Each class keeps at least `leave` images. Other groups are taken in the order
    of their hashes, so the choice repeats.
    """
    totals = Counter(labels)
    limits = {label: min(total // 2, max(total - leave, 0)) for label, total in totals.items()}
    wanted = {label: min(max(round(total * share), 1), limits[label]) for label, total in totals.items()}
    ungrouped: set[str] = set()
    while True:
        members = defaultdict(list)
        for index, (label, group) in enumerate(zip(labels, groups, strict=True)):
            members[f"{group} {index}" if label in ungrouped else group].append(index)
        held = _take(members, labels, wanted, limits, settled or {})
        taken = Counter(labels[index] for index in held)
        short = [
            label
            for label in totals.keys() - ungrouped
            if 2 * taken[label] < wanted[label] or totals[label] - taken[label] < min(leave, totals[label])
        ]
        if not short:
            return HeldOut(held, ungrouped)
        # The rarest first, since it may be what keeps the others' groups from fitting.
        ungrouped.add(min(short, key=lambda label: (totals[label], label)))


def _take(
    members: dict[str, list[int]],
    labels: Sequence[str],
    wanted: dict[str, int],
    limits: dict[str, int],
    settled: Mapping[int, bool],
) -> set[int]:
    held: set[int] = set()
    free = []
    for group, indices in members.items():
        if sides := {settled[index] for index in indices if index in settled}:
            held.update(index for index in indices if settled.get(index, all(sides)))
        else:
            free.append(group)
    taken = Counter(labels[index] for index in held)
    for group in sorted(free, key=_lot):
        counts = Counter(labels[index] for index in members[group])
        fits = all(taken[label] + count <= limits[label] for label, count in counts.items())
        if fits and any(taken[label] < wanted[label] for label in counts):
            held.update(members[group])
            taken.update(counts)
    return held


def latest(labels: Sequence[str], times: Sequence[str], share: float) -> set[int]:
    """About the last `share` of each class, in whole days where it has several. `times` sort as text."""
    held: set[int] = set()
    for label in set(labels):
        rows = sorted((row for row, one in enumerate(labels) if one == label), key=times.__getitem__)
        last = rows[-max(round(len(rows) * share), 1) :]
        whole_days = [row for row in rows if times[row][:10] >= times[last[0]][:10]]
        held.update(whole_days if 2 * len(whole_days) <= len(rows) else last)
    return held


def carved(examples: Sequence[Example], share: float, leave: int) -> tuple[list[Example], list[Example]]:
    """Those that stay, and those held out."""
    held = hold_out([one.label for one in examples], [one.group_name for one in examples], share, leave)
    rest = [one for index, one in enumerate(examples) if index not in held.indices]
    return rest, [examples[index] for index in sorted(held.indices)]


def with_validation(known: Sequence[Example], test: Sequence[Example]) -> Splits:
    counts = Counter(one.label for one in known)
    learnable = [one for one in known if counts[one.label] >= MIN_PER_CLASS]
    if len({one.label for one in learnable}) < 2:
        raise InputError("There are too few labelled images to hold out so many. Label more first.")
    return Splits(*carved(learnable, VALIDATION_SHARE, leave=1), test)


def folds_of(examples: Sequence[Example], count: int) -> list[Splits]:
    """Each group, the largest first, joins the fold that has the least of its classes."""
    members = defaultdict(list)
    for one in examples:
        members[one.group_name].append(one)
    if len(members) < count:
        raise InputError(
            f"{count} folds need as many days or unlike pictures outside the test set, not {len(members)}."
        )
    folds: list[list[Example]] = [[] for _ in range(count)]
    held: list[Counter[str]] = [Counter() for _ in range(count)]
    for name in sorted(members, key=lambda name: (-len(members[name]), _lot(name))):
        labels = Counter(one.label for one in members[name])
        loads = [(sum(one[key] * size for key, size in labels.items()), one.total()) for one in held]
        emptiest = loads.index(min(loads))
        folds[emptiest] += members[name]
        held[emptiest] += labels
    return [
        with_validation([one for other in folds if other is not fold for one in other], fold)
        for fold in folds
    ]


def thinned(labels: Sequence[Hashable], most: int) -> list[int]:
    """The places of about `most` labels, in order. Classes keep their shares, but rare ones are spared."""
    share, totals, kept = most / max(len(labels), 1), Counter(labels), Counter[Hashable]()
    places = []
    for place in np.random.default_rng(0).permutation(len(labels)).tolist():
        label = labels[place]
        kept[label] += 1
        if kept[label] <= max(share * totals[label], most * RARE_SHARE):
            places.append(place)
    return sorted(places)


def some_of(examples: Sequence[Example], most: int) -> list[Example]:
    return [examples[place] for place in thinned([one.label for one in examples], most)]


def _lot(group: str) -> bytes:
    return hashlib.sha256(group.encode()).digest()

"""Holding images back for testing and validation. Free of torch."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple


class HeldOut(NamedTuple):
    indices: set[int]
    # Classes with too few groups, whose images were drawn one by one.
    ungrouped: set[str]


def hold_out(labels: Sequence[str], groups: Sequence[str], share: float, leave: int) -> HeldOut:
    """About `share` of each class, in whole groups. Large groups can make that up to half.

    Each class keeps at least `leave` images. Groups are taken in the order of their hashes, so the
    choice repeats.
    """
    totals = Counter(labels)
    limits = {label: min(total // 2, max(total - leave, 0)) for label, total in totals.items()}
    wanted = {label: min(max(round(total * share), 1), limits[label]) for label, total in totals.items()}
    ungrouped: set[str] = set()
    while True:
        members = defaultdict(list)
        for index, (label, group) in enumerate(zip(labels, groups, strict=True)):
            members[f"{group} {index}" if label in ungrouped else group].append(index)
        held = _take(members, labels, wanted, limits)
        taken = Counter(labels[index] for index in held)
        short = [label for label in totals if 2 * taken[label] < wanted[label] and label not in ungrouped]
        if not short:
            return HeldOut(held, ungrouped)
        # The rarest first, since it may be what keeps the others' groups from fitting.
        ungrouped.add(min(short, key=totals.__getitem__))


def _take(
    members: dict[str, list[int]], labels: Sequence[str], wanted: dict[str, int], limits: dict[str, int]
) -> set[int]:
    held: set[int] = set()
    taken: Counter[str] = Counter()
    for group in sorted(members, key=lambda name: hashlib.sha256(name.encode()).digest()):
        counts = Counter(labels[index] for index in members[group])
        fits = all(taken[label] + count <= limits[label] for label, count in counts.items())
        if fits and any(taken[label] < wanted[label] for label in counts):
            held.update(members[group])
            taken.update(counts)
    return held

"""Holding images back for testing and validation. Free of torch."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence


def hold_out(labels: Sequence[str], groups: Sequence[str], share: float, leave: int) -> set[int] | None:
    """Indices of about `share` of each class, in whole groups, or None if whole groups cannot give that.

    Each class keeps at least `leave` images, and half of all it has. Groups are taken in the order of
    their hashes, so the choice repeats and does not depend on the order of the images.
    """
    members = defaultdict(list)
    for index, group in enumerate(groups):
        members[group].append(index)
    totals = Counter(labels)
    limits = {label: min(total // 2, max(total - leave, 0)) for label, total in totals.items()}
    wanted = {label: min(max(round(total * share), 1), limits[label]) for label, total in totals.items()}
    held: set[int] = set()
    taken: Counter[str] = Counter()
    for group in sorted(members, key=lambda name: hashlib.sha256(name.encode()).digest()):
        counts = Counter(labels[index] for index in members[group])
        fits = all(taken[label] + count <= limits[label] for label, count in counts.items())
        if fits and any(taken[label] < wanted[label] for label in counts):
            held.update(members[group])
            taken.update(counts)
    return held if all(2 * taken[label] >= count for label, count in wanted.items()) else None

"""Drawing the pictures that are kept for testing."""

import hashlib
from collections.abc import Sequence

SHARE = 0.2


def draw(names: Sequence[str], groups: Sequence[str]) -> list[bool]:
    """Whether each picture is kept. Lots come from hashes, so they are random and yet repeat.

    Whole groups are drawn, unless there are so few that this would keep far too many or too few pictures.
    """
    by_group = [_is_drawn(group) for group in groups]
    if SHARE / 2 * len(groups) <= sum(by_group) <= SHARE * 2 * len(groups):
        return by_group
    return [_is_drawn(name) for name in names]


def _is_drawn(name: str) -> bool:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) < SHARE * 2**32

"""Drawing the pictures that are kept for testing."""

import hashlib
from collections.abc import Sequence

SHARE = 0.2


def suit_a_draw(groups: Sequence[str]) -> bool:
    """Given each picture's group, whether drawing whole groups keeps about the right share of pictures."""
    return 0.5 * SHARE * len(groups) <= sum(map(is_drawn, groups)) <= 1.5 * SHARE * len(groups)


def is_drawn(name: str) -> bool:
    """Lots come from hashes, so they are random and yet repeat."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) < SHARE * 2**32

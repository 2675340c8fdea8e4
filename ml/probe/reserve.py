"""Drawing the pictures that are kept for testing."""

import hashlib
from collections.abc import Sequence

SHARE = 0.2


def is_fair(lots: Sequence[bool]) -> bool:
    """Whether about the right share is kept, which a draw among few groups may miss."""
    return 0.5 * SHARE * len(lots) <= sum(lots) <= 1.5 * SHARE * len(lots)


def is_drawn(name: str) -> bool:
    """Lots come from hashes, so they are random and yet repeat."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) < SHARE * 2**32

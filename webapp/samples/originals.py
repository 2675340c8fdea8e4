"""Where pictures are stored, and how one leaves while an import may be counting on it.

An import finds or stores a picture's file first, and writes its row later. So a file without a row is not
removed at once. It waits in a bin, from which a new row brings it back.
"""

import time
from collections.abc import Iterable
from contextlib import suppress

from webapp.core.storage import stored_path

BIN = "discarded"
SECONDS_IN_BIN = 24 * 3600


def image_name(sha256: str) -> str:
    return f"images/{sha256[:2]}/{sha256}"


def discard(sha256: str) -> None:
    """Call it in the transaction that found no row for the picture."""
    stored_path(BIN).mkdir(exist_ok=True)
    with suppress(FileNotFoundError):
        stored_path(image_name(sha256)).replace(stored_path(f"{BIN}/{sha256}")).touch()


def reclaim(hashes: Iterable[str]) -> None:
    """Call it in the transaction that writes their rows."""
    folder = stored_path(BIN)
    for sha256 in hashes if folder.exists() else ():
        if (folder / sha256).exists() and not (place := stored_path(image_name(sha256))).exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            (folder / sha256).replace(place)


def empty_bin() -> None:
    for path in stored_path(BIN).glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > SECONDS_IN_BIN:
                path.unlink()

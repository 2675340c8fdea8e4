"""Finding and removing stored files that no row owns."""

import time
from collections.abc import Collection
from contextlib import suppress
from itertools import batched
from typing import NamedTuple

from django.db import transaction

from webapp.core.storage import stored_path
from webapp.safekeeping import inventory
from webapp.samples import originals, pictures

SECONDS_BEFORE_ROW, SECONDS_AS_PARTIAL = 3600, 24 * 3600
PARTIAL = ".partial-"
AT_ONCE = 200


class Unowned(NamedTuple):
    orphaned: list[str]
    # They may belong to work in progress.
    recent: list[str]


def find_orphans() -> Unowned:
    # The disk is read before the rows, so that whatever is published meanwhile is not taken for an orphan.
    began, names = time.time(), set(inventory.on_disk())
    inventory.wait_for_writer()
    names.difference_update(file.name for file in inventory.everything())
    found = Unowned([], [])
    for name in sorted(names):
        with suppress(FileNotFoundError):
            is_recent = began - stored_path(name).lstat().st_mtime < _patience(name)
            (found.recent if is_recent else found.orphaned).append(name)
    return found


def remove_orphans(names: Collection[str]) -> int:
    """Gives how many went. Files outside skysift's own folders may be somebody's, and stay."""
    ours = {name for name in names if name.startswith((PARTIAL, *(f"{one}/" for one in inventory.FOLDERS)))}
    hashes = [last for name in ours if name == originals.image_name(last := name.rpartition("/")[2])]
    others = ours - set(map(originals.image_name, hashes))
    for name in others:
        stored_path(name).unlink(missing_ok=True)
        _remove_empty_folders(name)
    return len(others) + sum(map(discard_unused, batched(hashes, AT_ONCE)))


def discard_unused(hashes: Collection[str]) -> int:
    """Those of the pictures that no dataset has. Gives their number."""
    with transaction.atomic():
        unused = inventory.unused_pictures(hashes)
        for sha256 in unused:
            originals.discard(sha256)
    for sha256 in unused:
        pictures.forget_previews(sha256)
    return len(unused)


def _patience(name: str) -> float:
    if PARTIAL in name:
        return SECONDS_AS_PARTIAL
    return SECONDS_BEFORE_ROW if name.partition("/")[0] in inventory.WRITTEN_AHEAD else -float("inf")


def _remove_empty_folders(name: str) -> None:
    """Not those that a writer may just have made for its next file."""
    if not name.startswith(inventory.WRITTEN_AHEAD):
        with suppress(OSError):
            while (name := name.rpartition("/")[0]) not in ("", *inventory.FOLDERS):
                stored_path(name).rmdir()

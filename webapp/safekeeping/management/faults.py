"""How commands tell of missing and altered files."""

from collections.abc import Iterator
from typing import Any

from ml.errors import InputError

FAULTS = ("missing", "altered")


def listed(result: dict[str, Any]) -> Iterator[str]:
    for fault in FAULTS:
        yield from (f"{fault.capitalize()}: {one['path']} ({one['owner']})" for one in result[fault])


def failure(result: dict[str, Any], advice: str) -> InputError | None:
    counts = " and ".join(f"{len(result[fault]):,} {fault}" for fault in FAULTS if result[fault])
    return InputError(f"Stored files: {counts}. {advice}") if counts else None

"""What the benchmarks of models share."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from tests.system.server import manage


def command(data: Path, *arguments: object) -> tuple[Any, float]:
    """Its JSON, and the seconds that it took."""
    started = time.perf_counter()
    done = manage(data, *arguments, "--json")
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout), time.perf_counter() - started


def photos(folder: Path) -> list[Path]:
    return sorted(folder.glob("*/*"))

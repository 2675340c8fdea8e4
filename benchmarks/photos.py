"""What the benchmarks of models share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


def command(data: Path, *arguments: object) -> tuple[Any, float]:
    """Its JSON, and the seconds that it took."""
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "manage.py", *map(str, arguments), "--json"],
        env=os.environ | {"SKYSIFT_DATA_DIR": str(data)},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout), time.perf_counter() - started


def photos(folder: Path) -> list[Path]:
    return sorted(folder.glob("*/*"))

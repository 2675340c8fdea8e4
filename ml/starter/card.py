"""Where the starter comes from, and what it cannot do. Free of torch."""

import json
from pathlib import Path
from typing import Any

from ml.networks.catalog import DINO_SMALL, MOBILENET

FOLDER = Path(__file__).parent
HEAD_FILE, MEASURED_FILE, ABOUT_FILE = "head.safetensors", "measured.json", "about.json"
BACKBONES = (DINO_SMALL, MOBILENET)


def starter_card() -> dict[str, Any]:
    """about.json is written by hand, and measured.json by training."""
    about, measured = (json.loads((FOLDER / name).read_bytes()) for name in (ABOUT_FILE, MEASURED_FILE))
    return {**about, **measured, "backbones": BACKBONES}

"""True-colour pictures of rasters, made once and stored beside them."""

import io
from pathlib import Path

from ml.cloud_removal import preview
from webapp.satellite.models import Scene

THUMBNAIL_SIDE = 320
VIEWER_SIDE = 1536


def png(path: Path, longest_side: int, stretch_like: Path | None = None) -> bytes:
    buffer = io.BytesIO()
    preview.picture(path, longest_side, stretch_like).save(buffer, "PNG")
    return buffer.getvalue()


def thumbnail_name(scene: Scene) -> str:
    return f"{scene.file}.png"

"""What browsers are sent: a fresh JPEG from the one decoder, never the uploaded bytes."""

import io
from pathlib import Path
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

from ml.images import decode
from webapp.samples.models import Sample

LONGEST_SIDES = {"small": 400, "large": 2048}


def preview(source: Path | IO[bytes], side: int) -> tuple[bytes, tuple[int, int]]:
    """A JPEG whose longest side is at most `side`, and its size."""
    picture, buffer = decode(source, side), io.BytesIO()
    picture.thumbnail((side, side))
    picture.save(buffer, "JPEG", quality=90)
    return buffer.getvalue(), picture.size


def preview_name(sample: Sample, size: str) -> str:
    """The stored preview, which is made on first use."""
    name, side = f"previews/{size}/{sample.sha256[:2]}/{sample.sha256}.jpg", LONGEST_SIDES[size]
    if not default_storage.exists(name):
        content, _ = preview(sample.file_path, side)
        default_storage.save(name, ContentFile(content))
    return name


def displayed_size(sample: Sample) -> tuple[int, int]:
    with default_storage.open(preview_name(sample, "large")) as file, Image.open(file) as picture:
        return picture.size

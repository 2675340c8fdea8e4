"""What browsers are sent: a fresh JPEG from the one decoder, never the uploaded bytes."""

import base64
from pathlib import Path
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

from ml.errors import InputError
from ml.images import decode, jpeg
from webapp.samples.models import Sample

LONGEST_SIDES = {"small": 400, "large": 2048}


def side_of(size: str) -> int:
    if size not in LONGEST_SIDES:
        raise InputError(f"The size must be one of: {', '.join(LONGEST_SIDES)}.")
    return LONGEST_SIDES[size]


def as_address(content: bytes) -> str:
    """For a JPEG that is stored nowhere."""
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"


def preview(source: Path | IO[bytes], side: int) -> tuple[bytes, tuple[int, int]]:
    """A JPEG whose longest side is at most `side`, and its size."""
    picture = decode(source, side)
    picture.thumbnail((side, side))
    return jpeg(picture), picture.size


def preview_name(sample: Sample, size: str) -> str:
    """The stored preview, which is made on first use."""
    name, side = _name(sample.sha256, size), side_of(size)
    if not default_storage.exists(name):
        content, _ = preview(sample.file_path, side)
        default_storage.save(name, ContentFile(content))
    return name


def forget_previews(sha256: str) -> None:
    for size in LONGEST_SIDES:
        default_storage.delete(_name(sha256, size))


def _name(sha256: str, size: str) -> str:
    return f"previews/{size}/{sha256[:2]}/{sha256}.jpg"


def displayed_size(sample: Sample) -> tuple[int, int]:
    with default_storage.open(preview_name(sample, "large")) as file, Image.open(file) as picture:
        return picture.size

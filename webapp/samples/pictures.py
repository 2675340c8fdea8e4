"""What browsers are sent: a fresh JPEG from the one decoder, never the uploaded bytes."""

import io

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

from ml.images import decode
from webapp.samples.models import Sample

LONGEST_SIDES = {"small": 400, "large": 2048}


def preview_name(sample: Sample, size: str) -> str:
    """The stored preview, which is made on first use."""
    name, side = f"previews/{size}/{sample.sha256[:2]}/{sample.sha256}.jpg", LONGEST_SIDES[size]
    if not default_storage.exists(name):
        picture, buffer = decode(sample.file_path, side), io.BytesIO()
        picture.thumbnail((side, side))
        picture.save(buffer, "JPEG", quality=90)
        default_storage.save(name, ContentFile(buffer.getvalue()))
    return name


def displayed_size(sample: Sample) -> tuple[int, int]:
    with default_storage.open(preview_name(sample, "large")) as file, Image.open(file) as picture:
        return picture.size

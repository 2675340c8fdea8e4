from collections.abc import Sequence

from PIL import Image

from ml.errors import InputError
from ml.images import decode
from ml.training.copies import Thumbprints, thumbprint
from webapp.core.database import in_portions
from webapp.samples.models import Sample, Thumbprint

# The size that import decodes at.
DECODED_SIDE = 64


def thumbprints_of(samples: Sequence[Sample]) -> Thumbprints:
    """Pictures that an earlier release imported get theirs now."""
    stored: dict[int, bytes] = {}
    for portion in in_portions(samples):
        found = Thumbprint.objects.filter(sample__in=portion).values_list("sample", "content")
        stored |= {pk: bytes(content) for pk, content in found}
        new = [
            Thumbprint(sample=one, content=thumbprint(_open(one))) for one in portion if one.pk not in stored
        ]
        Thumbprint.objects.bulk_create(new, ignore_conflicts=True)
        stored |= {one.sample_id: bytes(one.content) for one in new}
    return Thumbprints([stored[one.pk] for one in samples])


def _open(sample: Sample) -> Image.Image:
    try:
        return decode(sample.file_path, DECODED_SIDE)
    except InputError as error:
        raise InputError(f"{sample.path}: {error}") from None

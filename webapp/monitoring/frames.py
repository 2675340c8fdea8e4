"""Taking a frame in, from any source, and showing one."""

import hashlib
import io
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from PIL import Image

from ml.errors import InputError
from ml.images import decode
from ml.monitoring.sight import Box, masked
from webapp.monitoring.models import Camera, Frame, Keep, Watch
from webapp.monitoring.sources import limits
from webapp.samples.pictures import preview, side_of

JUDGED_SIDE = 1280
MAX_CLOCK_LEAD = timedelta(minutes=5)
# Cameras whose clock was never set count from 1970 or 2000.
EARLIEST = datetime(2001, 1, 1, tzinfo=UTC)


def receive(camera: Camera, content: bytes, time: datetime | None = None) -> Frame:
    """Store a frame for the analysis to find. The same picture with the same time is stored once."""
    now = timezone.now()
    if time and not EARLIEST <= time <= now + MAX_CLOCK_LEAD:
        raise InputError(f"The frame's time, {time.isoformat()}, cannot be right. Check its clock and zone.")
    if len(content) > limits.MAX_BYTES:
        raise InputError(limits.TOO_LARGE)
    decode(io.BytesIO(content), 1)
    digest, time = hashlib.sha256(content).hexdigest()[:12], (time or now).astimezone(UTC)
    if known := camera.frames.filter(
        time__range=(time - MAX_CLOCK_LEAD * (time > now), time), digest=digest
    ).first():
        return known
    # A time ahead of the server's would make every frame until then look late.
    time = min(time, now)
    default_storage.save(Frame(camera=camera, time=time, digest=digest).file_name, ContentFile(content))
    with transaction.atomic():
        frame, _ = camera.frames.get_or_create(time=time, digest=digest, defaults={"arrived_at": now})
        is_newest = Q(received_until=None) | Q(received_until__lte=time)
        Watch.objects.filter(is_newest, camera=camera).update(received_until=time, fault="")
    return frame


def with_pictures() -> QuerySet[Frame]:
    return Frame.objects.exclude(keep=Keep.REMOVED)


def picture(frame: Frame, size: str) -> bytes:
    return _thumbnail(frame.file_path) if size == "small" else preview(frame.file_path, side_of(size))[0]


def as_judged(frame: Frame, mask: list[Box]) -> Image.Image:
    """What the model was shown."""
    shown = masked(decode(frame.file_path, JUDGED_SIDE), mask)
    shown.thumbnail((JUDGED_SIDE, JUDGED_SIDE))
    return shown


@lru_cache(maxsize=256)
def _thumbnail(path: Path) -> bytes:
    """Everyone who watches the wall asks for the same ones."""
    return preview(path, side_of("small"))[0]

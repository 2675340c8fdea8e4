"""Pictures of scenes and results."""

import io
from pathlib import Path

from PIL import Image
from rasterio.windows import Window

from ml.cloud_removal import preview
from ml.cloud_removal.calibration import Calibration
from ml.cloud_removal.terms import FILLED, UNCERTAINTY
from ml.errors import InputError
from webapp.satellite.models import Reconstruction

THUMBNAIL_SIDE = 320
WHOLE_SIDE = 1536
WINDOW_SIDE = 512


def write_thumbnail(path: Path, calibration: Calibration, destination: Path) -> None:
    preview.picture(path, calibration, THUMBNAIL_SIDE).save(destination, "PNG")


def window_webp(
    result: Reconstruction, layer: str, view: str, band: int, box: dict[str, int], side: int = WINDOW_SIDE
) -> bytes:
    """`box` has any of left, top, right and bottom, in the target's pixels. The default is all."""
    target, calibration = result.target, result.target.calibration
    left, top, right, bottom = (
        {"left": 0, "top": 0, "right": target.width, "bottom": target.height} | box
    ).values()
    if not (left < right <= target.width and top < bottom <= target.height):
        raise InputError(f"The window must lie within the scene's {target.width} × {target.height} pixels.")
    if band >= len(target.band_names):
        raise InputError(f"The bands count from 0 to {len(target.band_names) - 1}.")
    window = Window(left, top, right - left, bottom - top)
    if layer == "uncertainty":
        source = result.path(UNCERTAINTY), calibration, band
        return _webp(preview.deviation_ramp(*source).paint(preview.deviations(*source, side, window)))
    path = target.path if layer == "cloudy" else result.path(FILLED)
    return _webp(preview.picture(path, calibration, side, view, window, stretch_like=result.path(FILLED)))


def _webp(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    # At its least effort it is four times quicker than PNG, and smaller.
    image.convert("RGBA").save(buffer, "WEBP", lossless=True, quality=0, method=0)
    return buffer.getvalue()

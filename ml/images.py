"""The one image decoder: people label, and networks see, the same upright 8-bit RGB picture."""

import io
import warnings
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from ml.errors import InputError

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tiff", ".tif")
MAX_PIXELS = 80_000_000
TOO_LARGE = f"The picture has more than {MAX_PIXELS // 1_000_000} megapixels."
DEEP_GREY_MODES = ("I;16", "I;16B", "I;16L", "I", "F")
SENSOR_BITS = (8, 10, 12, 14, 16, 32)
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode(source: Path | IO[bytes], min_side: int | None = None) -> Image.Image:
    """Decode a whole file, or raise InputError with the reason. `info["taken"]` is its EXIF time, as text.

    With `min_side`, a JPEG is decoded at the smallest scale that keeps both sides that long.
    """
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            return _decode(file, min_side)
    except InputError, MemoryError:
        raise
    except UnidentifiedImageError:
        raise InputError("Not a JPEG, PNG, WebP, GIF, BMP or TIFF picture.") from None
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE) from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.") from None
    except Exception as error:  # Pillow's parsers raise errors of every kind on a damaged file.
        raise InputError(f"The picture is damaged or incomplete: {error}.") from None


def squeezed(picture: Image.Image, side: int) -> np.ndarray:
    """The whole picture squeezed to a square: uint8 of shape (side, side, 3)."""
    return np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR))


def jpeg(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def _decode(file: IO[bytes], min_side: int | None) -> Image.Image:
    image = Image.open(file, formats=FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise InputError(TOO_LARGE)
    if min_side:
        image.draft(None, (min_side, min_side))
    is_deep_colour = image.mode in ("RGB", "RGBA") and ";16" in str(image.tile[:1]) and image.format != "BMP"
    if image.format == "PNG":
        # Its EXIF may follow the pixels, whose errors must not pass for errors of EXIF.
        image.load()
    turn, taken = _exif(image)
    if is_deep_colour:
        picture = _eight_bit(_deep_colour(file, image))
    else:
        picture = _eight_bit(np.asarray(image)) if image.mode in DEEP_GREY_MODES else _opaque(image)
        # Pillow turns a TIFF upright by itself.
        turn = None if image.format == "TIFF" else turn
    picture = picture if turn is None else picture.transpose(turn)
    picture.info = {"taken": taken}
    return picture


def _exif(image: Image.Image) -> tuple[Image.Transpose | None, str]:
    """Cameras write faulty EXIF beside sound pixels, so what cannot be read counts as absent."""
    turn, taken = None, ""
    with suppress(Exception):
        exif = image.getexif()
        turn = TURNS.get(exif.get(ExifTags.Base.Orientation, 1))
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        taken = tags[ExifTags.Base.DateTimeOriginal].strip("\0 ").replace(":", "-", 2)
        taken += tags[ExifTags.Base.OffsetTimeOriginal].strip("\0 :")
    return turn, taken


def _opaque(image: Image.Image) -> Image.Image:
    """Transparency becomes black, like the corners of a fisheye picture, not the colour it hides."""
    if not image.has_transparency_data:
        return image.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA")).convert("RGB")


def _deep_colour(file: IO[bytes], image: ImageFile.ImageFile) -> np.ndarray:
    """Pillow keeps only each value's high byte, which leaves a 12-bit camera's picture nearly black."""
    # Imported late, as few pictures need it and the web process should stay small.
    from rasterio.errors import NotGeoreferencedWarning
    from rasterio.io import MemoryFile

    file.seek(0)
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        MemoryFile(file.read()) as memory,
        memory.open(driver="PNG" if image.format == "PNG" else "GTiff") as raster,
    ):
        return raster.read([1, 2, 3] if raster.count > 2 else [1]).transpose(1, 2, 0).squeeze()


def _eight_bit(stored: np.ndarray) -> Image.Image:
    """Files do not say how many bits the camera filled, so scale by those in use, hot pixels aside."""
    values = np.nan_to_num(stored.astype(np.float32)).clip(min=0)
    bright = np.percentile(values[::2, ::2], 99.9)
    full_scale = next((2**bits - 1 for bits in SENSOR_BITS if bright < 2**bits), bright)
    if stored.dtype.kind == "f" and bright < 2:
        full_scale = 1
    return Image.fromarray((values * (255 / full_scale)).round().clip(max=255).astype(np.uint8)).convert(
        "RGB"
    )

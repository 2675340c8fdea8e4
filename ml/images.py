"""The one image decoder: people label, and networks see, the same upright 8-bit RGB picture."""

from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ml.errors import InputError

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
MAX_PIXELS = 80_000_000
TOO_LARGE = f"The picture has more than {MAX_PIXELS // 1_000_000} megapixels."
DEEP_MODES = ("I;16", "I;16B", "I;16L", "I", "F")


def decode(source: Path | IO[bytes], min_side: int | None = None) -> Image.Image:
    """Decode a whole file, or raise InputError with the reason.

    With `min_side`, a JPEG is decoded at the smallest scale that keeps both sides that long.
    """
    try:
        with Image.open(source, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(TOO_LARGE)
            if min_side:
                image.draft(None, (min_side, min_side))
            return _to_rgb(ImageOps.exif_transpose(image))
    except UnidentifiedImageError:
        raise InputError("Not a JPEG, PNG, WebP, GIF, BMP or TIFF picture.") from None
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE) from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"The picture is damaged or incomplete: {error}.") from None


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode in DEEP_MODES:
        # Pillow would clip at 255. Cameras fill 10 to 16 bits, so scale by the bits in use.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32)).clip(min=0)
        peak = float(values.max())
        full_scale = 1 if image.mode == "F" and peak <= 1 else 2 ** max(8, int(peak).bit_length()) - 1
        image = Image.fromarray((values * (255 / full_scale)).round().clip(max=255).astype(np.uint8))
    return image.convert("RGB")


def square_pixels(source: Path | IO[bytes], side: int) -> np.ndarray:
    """The whole picture squeezed to a square: uint8 of shape (side, side, 3)."""
    return np.asarray(decode(source, side).resize((side, side), Image.Resampling.BILINEAR))

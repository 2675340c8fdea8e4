"""Whether a frame can be judged at all, and which part of it."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from ml.errors import InputError

DARK, COLOURLESS, BLOCKED = "dark", "colourless", "blocked"
# In grey levels of 255. The public sandstorm photos are all well above both.
MIN_BRIGHTNESS, MIN_COLOUR = 30, 1
# The foggiest of those photos have 4.6, and a blank frame with a sensor's noise has 2.
MIN_DETAIL = 3.5
# A frozen picture may still have a running clock in its corner.
FROZEN_SHARE = 0.97
MAX_MASKED_SHARE, MAX_BOXES = 0.8, 20

# Left, top, right and bottom, in percent of the picture.
Box = Sequence[float]


def blindness(pixels: np.ndarray, needs_colour: bool) -> str:
    """Why uint8 `pixels` cannot be judged, or nothing. A camera in infrared cannot tell dust from fog."""
    red, green, blue = pixels[::2, ::2].astype(np.int16).transpose(2, 0, 1)
    if np.mean(red + green + blue) / 3 < MIN_BRIGHTNESS:
        return DARK
    colour = np.maximum(np.abs(red - green), np.abs(green - blue))
    return COLOURLESS if needs_colour and colour.mean() < MIN_COLOUR else ""


def is_blocked(pixels: np.ndarray, probability: float) -> bool:
    """A view without any feature may be thick dust. But it may be a covered lens, so it never means calm."""
    grey = np.asarray(Image.fromarray(pixels).convert("F").resize((28, 28), Image.Resampling.BOX))
    detail = np.abs(np.diff(grey, 2, axis=0)[:, 1:-1]) + np.abs(np.diff(grey, 2, axis=1)[1:-1])
    return probability < 0.5 and bool(np.percentile(detail, 95) < MIN_DETAIL)


def is_repeat(pixels: np.ndarray, earlier: np.ndarray | None) -> bool:
    """A live sensor's noise changes most values by a level or so, however still the scene."""
    if earlier is None or earlier.shape != pixels.shape:
        return False
    return bool(np.mean(pixels == earlier) >= FROZEN_SHARE)


def check_mask(boxes: Sequence[Box]) -> None:
    if len(boxes) > MAX_BOXES:
        raise InputError(f"A mask has at most {MAX_BOXES} boxes.")
    if not all(
        len(box) == 4 and 0 <= box[0] < box[2] <= 100 and 0 <= box[1] < box[3] <= 100 for box in boxes
    ):
        raise InputError("A box is its left, top, right and bottom edge, in percent of the picture.")
    if _hidden(boxes, (100, 100)).mean() > MAX_MASKED_SHARE:
        raise InputError(f"The mask hides more than {MAX_MASKED_SHARE:.0%} of the view.")


def masked(picture: Image.Image, boxes: Sequence[Box]) -> Image.Image:
    """Without the rows and columns that are wholly hidden, and with the rest of the boxes painted over."""
    if not boxes:
        return picture
    hidden = _hidden(boxes, picture.size)
    if hidden.all():
        raise InputError("The picture is too small for its mask.")
    kept = np.ix_(~hidden.all(axis=1), ~hidden.all(axis=0))
    pixels, hidden = np.asarray(picture)[kept], hidden[kept]
    pixels[hidden] = pixels[~hidden][::16].mean(axis=0)
    return Image.fromarray(pixels)


def _hidden(boxes: Sequence[Box], size: tuple[int, int]) -> np.ndarray:
    hidden = np.zeros(size[::-1], dtype=bool)
    for box in boxes:
        left, top, right, bottom = (
            round(edge * side / 100) for edge, side in zip(box, size * 2, strict=True)
        )
        hidden[top:bottom, left:right] = True
    return hidden

"""From files to the uint8 squares, of shape (side, side, 3), that networks take. Free of torch."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from ml.errors import InputError
from ml.images import decode, squeezed
from ml.networks.catalog import Recipe
from ml.training.examples import Example


def camera_copies(examples: Sequence[Example]) -> list[Example]:
    return [replace(one, is_camera_copy=True, encoding=None) for one in examples]


def read_pixels(example: Example, side: int) -> np.ndarray:
    try:
        pixels = squeezed(decode(example.path, side), side)
    except InputError as error:
        raise InputError(f"{example.path}: {error}") from None
    if example.is_camera_copy:
        # Drawn by content, so that every run and every backbone sees the same copy, and it can be cached.
        return through_another_camera(pixels, np.random.default_rng(zlib.crc32(pixels.tobytes())))
    return pixels


def centre_crop(pixels: np.ndarray, crop: int) -> np.ndarray:
    """Of one picture, or of a stack."""
    margin = (pixels.shape[-2] - crop) // 2
    return pixels[..., margin : margin + crop, margin : margin + crop, :]


def read_centre(example: Example, recipe: Recipe) -> np.ndarray:
    return centre_crop(read_pixels(example, recipe.resize), recipe.crop)


def augment(pixels: np.ndarray, recipe: Recipe, random: np.random.Generator) -> np.ndarray:
    if recipe.other_cameras and random.random() < 0.5:
        pixels = through_another_camera(pixels, random)
    top, left = random.integers(len(pixels) - recipe.crop + 1, size=2)
    crop = pixels[top : top + recipe.crop, left : left + recipe.crop]
    return crop[:, ::-1] if recipe.flip and random.random() < 0.5 else crop


def through_another_camera(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Another framing, sharpness, saturation, contrast, white balance, exposure and compression.

    The white balance moves little, as a faint tint is what tells dust from fog.
    """
    side, bilinear = len(pixels), Image.Resampling.BILINEAR
    width, height = side * random.uniform(0.65, 1, 2)
    left, top = random.uniform(0, side - width), random.uniform(0, side - height)
    small = round(side * random.uniform(0.6, 1))
    framed = Image.fromarray(pixels).resize((small, small), bilinear, (left, top, left + width, top + height))
    values = np.asarray(framed, np.float32)[:, :: random.choice([-1, 1])] / 255
    grey = values.mean(axis=2, keepdims=True)
    values = grey + (values - grey) * random.uniform(0.55, 1.2)
    values = grey.mean() + (values - grey.mean()) * random.uniform(0.75, 1.2)
    gains = np.exp(random.normal(0, 0.02, 3) + random.normal(0, 0.12)).astype(np.float32)
    values = (values * gains).clip(0, 1) ** float(np.exp(random.normal(0, 0.12)))
    saved = io.BytesIO()
    Image.fromarray((values * 255).round().astype(np.uint8)).save(
        saved, "JPEG", quality=int(random.integers(35, 95))
    )
    return squeezed(Image.open(saved), side)

"""Tiny synthetic pictures: sandstorms are ochre, and everything else is blue."""

import io

import numpy as np
from PIL import Image

COLOURS = {
    "sandstorm": (200, 150, 80),
    "other": (90, 130, 200),
    "cumulus": (230, 230, 240),
    "cirrus": (60, 90, 190),
}


def picture(seed=0, label="other", size=(48, 36)):
    noise = np.random.default_rng(seed).integers(-15, 15, (size[1], size[0], 3))
    return Image.fromarray((noise + COLOURS[label]).astype(np.uint8))


def encoded(image, format="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_pictures(folder, *paths):
    """A different picture at each path."""
    for seed, path in enumerate(paths):
        write(folder / path, encoded(picture(seed)))
    return folder


def write_classes(folder, labels=("sandstorm", "other"), days=10):
    """One picture of each class on each day of May 2024, the first class at 10:00, the next at 11:00."""
    for index, label in enumerate(labels):
        for day in range(1, days + 1):
            name = f"cam_202405{day:02}_{10 + index}0000.jpg"
            write(folder / label / name, encoded(picture(100 * index + day, label)))
    return folder


def patterned(seed, label):
    """Spots for cumulus and stripes for any other class, which DINOv2 can tell apart. No two are twins."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:160, :160] / random.uniform(3, 5) + random.uniform(0, 6)
    is_cloud = (np.sin(x) * np.sin(y) if label == "cumulus" else np.sin(x + y / 3)) > 0.3
    sky = (40 + seed % 7 * 18, 70 + seed // 7 * 18, 200)
    return Image.fromarray(np.where(is_cloud[..., None], 245, sky).astype(np.uint8))


def scene(seed):
    """Blotches that no other seed shares, and that survive being saved again."""
    blotches = np.random.default_rng(seed).integers(40, 200, (9, 12), dtype=np.uint8)
    return Image.fromarray(blotches).resize((160, 120), Image.Resampling.BICUBIC).convert("RGB")

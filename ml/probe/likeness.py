"""Which pictures are alike, and which are near-duplicates."""

from pathlib import Path

import numpy as np
from PIL import Image

from ml.images import decode

SKETCH_BYTES = 48
FINGERPRINT_SIDE = 8
# DINOv2 finds all frames of a fixed camera much alike, so near-duplicates must also match in colour.
TWIN_COSINE, TWIN_COLOUR_LEVELS = 0.93, 4


def sketch(vector: np.ndarray) -> bytes:
    """The signs of the class token: enough to shortlist neighbours, at a thirtieth of the size."""
    return np.packbits(vector[: 8 * SKETCH_BYTES] > 0).tobytes()


def shortlist(sketches: bytes | bytearray, wanted: bytes, count: int) -> np.ndarray:
    """Which `count` of the joined `sketches` differ from `wanted` in the fewest bits, in no order."""
    words = np.frombuffer(sketches, np.uint64).reshape(-1, SKETCH_BYTES // 8)
    if len(words) <= count:
        return np.arange(len(words))
    distances = np.bitwise_count(words ^ np.frombuffer(wanted, np.uint64)).sum(axis=1, dtype=np.uint16)
    return np.argpartition(distances, count)[:count]


def fingerprint(path: Path) -> bytes:
    """The mean colours of an 8 × 8 grid."""
    return decode(path, 64).resize((FINGERPRINT_SIDE, FINGERPRINT_SIDE), Image.Resampling.BOX).tobytes()


def are_twins(cosine: float, first: bytes, second: bytes) -> bool:
    """Given the product of two pictures' vectors, and their fingerprints."""
    difference = np.frombuffer(first, np.uint8).astype(int) - np.frombuffer(second, np.uint8)
    return cosine >= TWIN_COSINE and bool(np.abs(difference).mean() <= TWIN_COLOUR_LEVELS)


def tour(vectors: np.ndarray, count: int) -> list[int]:
    """`count` rows from the first on, each the most like the few before it, so that kinds come in runs."""
    rows, lately = [0], vectors[0].copy()
    while len(rows) < min(count, len(vectors)):
        likeness = vectors @ lately
        likeness[rows] = -np.inf
        rows.append(int(likeness.argmax()))
        lately = 0.7 * lately + vectors[rows[-1]]
    return rows

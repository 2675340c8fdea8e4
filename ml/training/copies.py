"""Finding near-copies from thumbprints, so that a split needs no network and no background job.

A copy may be resized, recompressed, brightened, mirrored, or cropped by up to a tenth.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import batched

import numpy as np
from PIL import Image

SIDE = 32
BLOCK_CELLS = 8_000_000
# Only the middle counts, since the rim of a fisheye lens is the same in all its pictures.
REACH = 0.3
# Pictures whose coarse patterns correlate are lined up, and are copies if their detail then does.
SHORTLIST, SHORTLIST_CORRELATION, COPY_CORRELATION = 3, 0.6, 0.85
ZOOMS, SHIFTS = (0.85, 0.9, 0.95, 1, 1.05, 1.11, 1.18), np.linspace(-1.6, 1.6, 7)
# One camera's scene in dust and in clear air has one pattern, but neither one tint nor one contrast.
MAX_TINT_GAP, MAX_CONTRAST_RATIO = 0.02, 1.35


def thumbprint(picture: Image.Image) -> bytes:
    """The mean colour, and then 32 × 32 grey levels."""
    small = picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR, reducing_gap=3)
    return small.resize((1, 1), Image.Resampling.BOX).tobytes() + small.convert("L").tobytes()


class Thumbprints:
    def __init__(self, stored: Sequence[bytes]) -> None:
        values = np.frombuffer(b"".join(stored), np.uint8).reshape(len(stored), 3 + SIDE**2)
        colours = values[:, :3] + 1.0
        self.tints = colours / colours.sum(axis=1, keepdims=True)
        self.greys = values[:, 3:].reshape(-1, SIDE, SIDE)
        self.contrasts = self.greys.std(axis=(1, 2), dtype=np.float32)
        coarse = _sampler(10, 1, 0, 1.6)
        self.patterns = _unit(coarse @ self.greys @ coarse.T)
        self.mirrored = _unit(coarse @ self.greys[:, :, ::-1] @ coarse.T)

    def copies(
        self, rows: Sequence[int], among: Sequence[int], families: np.ndarray | None = None
    ) -> Iterator[tuple[int, int]]:
        """Each of `rows` that copies one of `among` outside its family, with that one."""
        others = np.asarray(among, int)
        families = np.arange(len(self.greys)) if families is None else families
        patterns, mirrored = self.patterns[others].T, self.mirrored[others].T
        size = max(BLOCK_CELLS // max(len(others), 1), 1)
        for block in map(list, batched(rows if len(others) else [], size)):
            likeness = np.maximum(self.patterns[block] @ patterns, self.patterns[block] @ mirrored)
            likeness[families[block, None] == families[others]] = -1
            for row, candidates in zip(block, likeness, strict=True):
                for _ in range(SHORTLIST):
                    if candidates[column := candidates.argmax()] < SHORTLIST_CORRELATION:
                        break
                    if self._is_copy(row, int(others[column])):
                        yield row, int(others[column])
                        break
                    candidates[column] = -1

    def families(self, rows: Sequence[int]) -> list[set[int]]:
        """All pictures, with each of `rows` joined to its copies, and to theirs.

        A burst of frames finds only itself at first, so those that found a copy look again outside it.
        """
        from scipy.cluster.hierarchy import DisjointSet  # Slow to load, and imports have no use for it.

        everyone = range(len(self.greys))
        joined = DisjointSet(everyone)
        while pairs := list(self.copies(rows, everyone, np.array([joined[row] for row in everyone]))):
            for pair in pairs:
                joined.merge(*pair)
            rows = [row for row, _ in pairs]
        return joined.subsets()

    def _is_copy(self, one: int, other: int) -> bool:
        low, high = sorted(self.contrasts[[one, other]])
        if high > low * MAX_CONTRAST_RATIO or abs(self.tints[one] - self.tints[other]).max() > MAX_TINT_GAP:
            return False
        is_mirrored = self.patterns[one] @ (self.mirrored[other] - self.patterns[other]) > 0
        samplers, grey = _samplers(), self.greys[other][:, :: -1 if is_mirrored else 1]
        still = samplers[ZOOMS.index(1), len(SHIFTS) // 2]
        wanted = _unit(still @ self.greys[one] @ still.T)
        if _unit(still @ grey @ still.T) @ wanted >= COPY_CORRELATION:
            return True
        moved = (samplers @ grey)[:, :, None] @ samplers[:, None].swapaxes(-1, -2)
        return bool((_unit(moved) @ wanted).max() >= COPY_CORRELATION)


@cache
def _samplers() -> np.ndarray:
    return np.array([[_sampler(18, zoom, shift, 0.8) for shift in SHIFTS] for zoom in ZOOMS])


def _sampler(count: int, zoom: float, shift: float, blur: float) -> np.ndarray:
    """A matrix that takes the slope at `count` places across the middle of a row.

    Slopes along both axes leave out gradients and horizons, which unrelated skies share.
    """
    centres = (SIDE - 1) / 2 + shift + zoom * np.linspace(-REACH, REACH, count + 1) * SIDE
    weights = np.exp(-(((np.arange(SIDE) - centres[:, None]) / blur) ** 2) / 2)
    return np.diff(weights / weights.sum(axis=1, keepdims=True), axis=0).astype(np.float32)


def _unit(maps: np.ndarray) -> np.ndarray:
    flat = maps.reshape(*maps.shape[:-2], maps.shape[-1] ** 2)
    # The floor keeps a blank picture's rounding errors from passing for a pattern.
    return flat / np.maximum(np.linalg.norm(flat, axis=-1, keepdims=True), 0.1)

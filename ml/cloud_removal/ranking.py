"""Which dates to fill a target from, judged on much reduced copies of the scenes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.enums import Resampling

from ml.cloud_removal.grids import Layer, share_ground
from ml.cloud_removal.terms import MIN_TRAINING_PIXELS

USUAL_COUNT, MOST = 4, 6
# A further reference must show this share of the gaps that the others leave hidden.
WORTHWHILE_SHARE = 0.01


@dataclass(frozen=True)
class Match:
    """`correlation` is the mean over the target's bands. `cover` is the share of its gaps seen here."""

    correlation: float | None
    cover: float
    is_proposed: bool


def match_references(target: Layer, candidates: Sequence[Layer]) -> list[Match]:
    values = target.read(target.grid.whole)
    pictures = [_aligned(one, target) for one in candidates]
    seen = np.array([np.isfinite(one[0]) for one in pictures]).reshape(-1, *target.grid.shape)
    # Ground that no date shows is outside the swath. A clear target is judged on all its ground.
    gaps = np.isnan(values[0]) & seen.any(axis=0)
    gaps = gaps if gaps.any() else np.isfinite(values[0])
    covers = seen[:, gaps].sum(axis=1) / max(1, gaps.sum())
    correlations = [_correlation(values, one) for one in pictures]
    worth = [
        max(one or 0, 0.01) * cover**0.5 * (one is not None)
        for one, cover in zip(correlations, covers, strict=True)
    ]
    proposed: list[int] = []
    for number in sorted(np.flatnonzero(worth).tolist(), key=lambda number: -worth[number]):
        added = (gaps & seen[number] & ~seen[proposed].any(axis=0)).sum() / gaps.sum()
        if len(proposed) < USUAL_COUNT or (len(proposed) < MOST and added > WORTHWHILE_SHARE):
            proposed.append(number)
    return [Match(one, float(covers[number]), number in proposed) for number, one in enumerate(correlations)]


def _aligned(candidate: Layer, target: Layer) -> np.ndarray:
    if share_ground(candidate.grid, target.grid):
        return candidate.on(target.grid, Resampling.bilinear).read(target.grid.whole)
    return np.full((1, *target.grid.shape), np.nan)


def _correlation(target: np.ndarray, candidate: np.ndarray) -> float | None:
    """Each band is paired with the one most like it, as the two scenes need not have the same bands."""
    both = np.isfinite(target[0]) & np.isfinite(candidate[0])
    if both.sum() < MIN_TRAINING_PIXELS:
        return None
    with np.errstate(invalid="ignore", divide="ignore"):
        table = np.corrcoef(target[:, both], candidate[:, both])[: len(target), len(target) :]
    return float(np.nan_to_num(table).max(axis=1).mean())

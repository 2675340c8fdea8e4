"""For the pixels to fill, the clear pixels that have most to say about them."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial import KDTree

ADJACENT, ALIKE = 12, 12
# How many pixels of distance a typical difference in looks counts as, in each of the two searches.
ADJACENT_REACH, ALIKE_REACH = 6, 48
SEARCHED_LOOKS = 8
RIM_PIXELS = 4
ALIKE_CANDIDATES = 30_000
# A neighbour may be this much further away than the true one, which spares most of the search.
SLACK = 1.0
# In a crowded window, pixels that lie close and look alike share their neighbours, and so the work.
# From this depth in pixels, groups of this size are formed within squares of this side.
TIERS = ((0, 1, 1), (1, 2, 2), (3, 6, 6), (8, 16, 16))
BATCH_GROUPS = 768


class Neighbours:
    """`points` are (pixels, 2 + looks): row, column and looks. The other two are boolean (rows, columns)."""

    def __init__(
        self, points: torch.Tensor, sources: np.ndarray, wanted: np.ndarray, random: np.random.Generator
    ) -> None:
        self.points, self.wanted, self.random = points[:, : 2 + SEARCHED_LOOKS].cpu().numpy(), wanted, random
        # With no source it is -1, which wraps round to very deep.
        self.depths = ndimage.distance_transform_cdt(~sources, "chessboard").astype(np.uint16)
        rim = np.flatnonzero(sources & ndimage.maximum_filter(wanted, 2 * RIM_PIXELS + 1))
        everywhere = np.flatnonzero(sources)
        some = random.choice(everywhere, min(ALIKE_CANDIDATES, len(everywhere) // 3), replace=False)
        self.searches = [
            (_tree(_stretched(self.points[pixels], reach)), np.append(pixels, -1), reach, count)
            for pixels, reach, count in ((rim, ADJACENT_REACH, ADJACENT), (some, ALIKE_REACH, ALIKE))
        ]

    def groups(self, is_crowded: bool, share: float = 1) -> Iterator[np.ndarray]:
        """A `share` of the wanted pixels, in batches (groups, members). A short group repeats a member."""
        pixels = np.flatnonzero(self.wanted)
        tiers = np.digitize(self.depths.ravel()[pixels], [depth for depth, *_ in TIERS[1:]]) * is_crowded
        for tier in np.unique(tiers):
            groups = self._grouped(pixels[tiers == tier], *TIERS[tier][1:])
            if share < 1:
                groups = groups[
                    np.sort(self.random.choice(len(groups), math.ceil(share * len(groups)), False))
                ]
            yield from np.split(groups, range(BATCH_GROUPS, len(groups), BATCH_GROUPS))

    def of(self, groups: np.ndarray) -> np.ndarray:
        """(groups, neighbours), with -1 where there are too few, or both searches found the same."""
        centres, workers = self.points[groups].mean(axis=1), torch.get_num_threads()
        adjacent, alike = (
            pixels[tree.query(_stretched(centres, reach), count, SLACK, workers=workers)[1]]
            for tree, pixels, reach, count in self.searches
        )
        alike[(alike[:, :, None] == adjacent[:, None]).any(axis=2)] = -1
        return np.hstack([adjacent, alike])

    def _grouped(self, pixels: np.ndarray, size: int, side: int) -> np.ndarray:
        rows, columns = np.divmod(pixels, self.wanted.shape[1])
        squares = rows // side * self.wanted.shape[1] + columns // side
        order = np.argsort(squares + np.arctan(self.points[pixels, 2]) / 4)
        squares = squares[order]
        starts = np.flatnonzero((np.arange(len(order)) - np.searchsorted(squares, squares)) % size == 0)
        lasts = np.append(starts[1:], len(order)) - 1
        return pixels[order[np.minimum(starts[:, None] + np.arange(size), lasts[:, None])]]


def _stretched(points: np.ndarray, reach: float) -> np.ndarray:
    return np.hstack([points[:, :2], points[:, 2:] * reach])


def _tree(points: np.ndarray) -> KDTree:
    return KDTree(points, leafsize=24, compact_nodes=False, balanced_tree=False)

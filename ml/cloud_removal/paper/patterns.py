"""Which references to regress on, when they are partly cloudy themselves.

A fit on a pattern can use, and fill, every pixel whose pattern contains it.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ml.cloud_removal.stack import MAX_REFERENCES, members
from ml.cloud_removal.survey import Tally, contains

MAX_COMMON_FITS = 8


def plan_fits(tally: Tally, wanted: int) -> list[int]:
    """The patterns to fit, fullest first.

    The commonest patterns among the gaps get a fit each. At most one more fit for each reference
    then reaches every other gap where a usable reference is clear.
    """
    support, usable = tally.support, tally.trainable()
    needs: Counter[int] = Counter()
    for pattern, count in tally.gaps.items():
        needs[pattern & usable] += count
    del needs[0]
    fits = {_narrowed(tally, pattern, wanted) for pattern, _ in needs.most_common(MAX_COMMON_FITS)}
    needed = np.array(list(needs), np.int64)
    while (left := needed[assign(needed, list(fits)) < 0]).size:
        fits.add(_narrowed(tally, _common_ground(left), wanted))
    ordered = sorted(fits, key=lambda pattern: (pattern.bit_count(), support(pattern), pattern), reverse=True)
    return [ordered[number] for number in np.unique(assign(needed, ordered))]


def assign(pixel_patterns: np.ndarray, fits: Sequence[int]) -> np.ndarray:
    """For each pixel, the position of the first fit that can fill it, or -1."""
    chosen = np.full(pixel_patterns.shape, -1)
    for number, pattern in enumerate(fits):
        chosen[(chosen < 0) & contains(pixel_patterns, pattern)] = number
    return chosen


def _common_ground(patterns: np.ndarray) -> int:
    """The most frequent reference in `patterns`, and those that are clear wherever it is."""
    groups = (patterns[contains(patterns, 1 << n)] for n in range(MAX_REFERENCES))
    return int(np.bitwise_and.reduce(max(groups, key=len)))


def _narrowed(tally: Tally, pattern: int, wanted: int) -> int:
    """`pattern` less the references that cost most pixels, until it has `wanted` or one is left."""
    while pattern.bit_count() > 1 and tally.support(pattern) < wanted:
        pattern = max((pattern ^ 1 << n for n in members(pattern)), key=tally.support)
    return pattern

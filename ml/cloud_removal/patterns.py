"""Which references to regress on, when they are partly cloudy themselves.

A pattern is a set of references, held as the bits of an integer. A pixel's pattern is the references
that are clear there. A fit on a pattern can use, and fill, every pixel whose pattern contains it.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

MAX_REFERENCES = 32
MAX_COMMON_FITS = 8
MIN_TRAINING_PIXELS = 20


def members(pattern: int) -> list[int]:
    return [reference for reference in range(pattern.bit_length()) if pattern >> reference & 1]


def contains(pixel_patterns: np.ndarray, pattern: int) -> np.ndarray:
    return pixel_patterns & pattern == pattern


def tally(pixel_patterns: np.ndarray) -> Counter[int]:
    found, counts = np.unique(pixel_patterns, return_counts=True)
    return Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))


class Support:
    """How many of the target's clear pixels a fit on each pattern could train on."""

    def __init__(self, clear: Counter[int]) -> None:
        self.patterns = np.array(list(clear), np.int64)
        self.counts = np.array(list(clear.values()), np.int64)

    def __call__(self, pattern: int) -> int:
        return int(self.counts[contains(self.patterns, pattern)].sum())

    def trainable(self) -> int:
        """The references that share enough clear pixels with the target to be of any use."""
        return sum(1 << n for n in range(MAX_REFERENCES) if self(1 << n) >= MIN_TRAINING_PIXELS)

    def narrowed(self, pattern: int, wanted: int) -> int:
        """`pattern` less the references that cost most pixels, until it has `wanted` or one is left."""
        while pattern.bit_count() > 1 and self(pattern) < wanted:
            pattern = max((pattern ^ 1 << n for n in members(pattern)), key=self)
        return pattern


def plan_fits(clear: Counter[int], gaps: Counter[int], wanted: int) -> list[int]:
    """The patterns to fit, fullest first, from the tallies of the target's clear pixels and gaps.

    The commonest patterns among the gaps get a fit each. At most one more fit for each reference
    then reaches every other gap where a usable reference is clear.
    """
    support = Support(clear)
    usable = support.trainable()
    needs: Counter[int] = Counter()
    for pattern, count in gaps.items():
        needs[pattern & usable] += count
    del needs[0]
    fits = {support.narrowed(pattern, wanted) for pattern, _ in needs.most_common(MAX_COMMON_FITS)}
    needed = np.array(list(needs), np.int64)
    while (left := needed[assign(needed, list(fits)) < 0]).size:
        fits.add(support.narrowed(_common_ground(left), wanted))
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

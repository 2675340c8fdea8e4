"""The first pass: what is clear in each window, and whether the work can be done at all.

A pattern is a set of references, held as the bits of an integer. A pixel's pattern is the references
that are clear there.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ml.cloud_removal.grids import within_window
from ml.cloud_removal.stack import MAX_REFERENCES, Source, Tile
from ml.cloud_removal.terms import MIN_TRAINING_PIXELS
from ml.cloud_removal.windows import Place, places_in
from ml.errors import InputError
from ml.progress import Progress, Step

STAGE = "Reading the scenes"


@dataclass(frozen=True)
class Tally:
    """How many of the target's clear pixels, and of its gaps, have each pattern."""

    clear: Counter[int] = field(default_factory=Counter)
    gaps: Counter[int] = field(default_factory=Counter)

    @classmethod
    def of(cls, tile: Tile, part: tuple[slice, ...] = ()) -> Tally:
        clear, patterns = tile.clear[part], tile.patterns[part]
        return cls(_count(patterns[clear]), _count(patterns[~clear]))

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array([list(self.clear), list(self.clear.values())], np.int64)

    def support(self, pattern: int) -> int:
        """The clear pixels at which all of the pattern's references are clear too."""
        patterns, counts = self._table
        return int(counts[contains(patterns, pattern)].sum())

    def trainable(self, pixels: float = MIN_TRAINING_PIXELS) -> int:
        """The references that share this many clear pixels with the target."""
        return sum(1 << n for n in range(MAX_REFERENCES) if self.support(1 << n) >= pixels)

    def reached_by(self, references: int) -> int:
        """The gaps in which at least one of the references is clear."""
        return sum(count for pattern, count in self.gaps.items() if pattern & references)


@dataclass(frozen=True)
class Survey:
    places: Sequence[Place]
    tallies: Sequence[Tally]
    whole: Tally


def contains(pixel_patterns: np.ndarray, pattern: int) -> np.ndarray:
    return pixel_patterns & pattern == pattern


def survey_of(source: Source, progress: Progress) -> Survey:
    places, tallies, whole = places_in(source.shape, sum(source.band_counts)), [], Tally()
    for done, (core, window) in enumerate(places):
        progress(Step(done / len(places), STAGE))
        tile = source.read(window)
        tallies.append(Tally.of(tile))
        own = Tally.of(tile, within_window(core, window).toslices())
        whole.clear.update(own.clear)
        whole.gaps.update(own.gaps)
    return Survey(places, tallies, whole)


def require_something_to_learn(whole: Tally, name: str) -> None:
    if whole.clear.total() < MIN_TRAINING_PIXELS:
        raise InputError(
            f"{name} is wholly cloudy, or nearly: it has {whole.clear.total()} clear pixels, and at least "
            f"{MIN_TRAINING_PIXELS} are needed to learn from. Choose another date or a larger area, "
            "or check the mask: anything but 0 is cloud, unless its name has the word SCL or Fmask."
        )
    if not whole.trainable():
        raise InputError(
            f"No reference has enough clear pixels where {name} is clear. "
            "Give references with less cloud that overlap it, and check their masks."
        )


def _count(patterns: np.ndarray) -> Counter[int]:
    found, counts = np.unique(patterns, return_counts=True)
    return Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))

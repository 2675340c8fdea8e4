"""Where each window learns: in itself if it can, else in the nearest window with enough clear ground."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ml.cloud_removal.local.model import LocalModel
from ml.cloud_removal.stack import Source, Tile
from ml.cloud_removal.survey import Survey
from ml.cloud_removal.terms import MIN_TRAINING_PIXELS
from ml.cloud_removal.windows import Fill, distance
from ml.progress import Progress

AMPLE_PIXELS = 5000
# A reference with few clear pixels would add more weights than it can determine.
LEAST_SHARE_OF_BEST = 0.02


class Lesson(NamedTuple):
    """A window to learn in, and the references to learn with there."""

    number: int
    references: int


class LocalFiller:
    def __init__(
        self, source: Source, survey: Survey, names: Sequence[str], seed: int, progress: Progress
    ) -> None:
        self.source, self.survey, self.seed = source, survey, seed
        references = range(len(source.band_counts) - 1)
        self.support = np.array([[tally.support(1 << n) for n in references] for tally in survey.tallies])
        self.ample = np.clip(self.support.max(axis=0) / 2, MIN_TRAINING_PIXELS, AMPLE_PIXELS)
        self.training_pixels = survey.whole.clear.total() - survey.whole.clear[0] if survey.whole.gaps else 0

    def prepare(self, number: int) -> Callable[[Progress], Fill]:
        lessons = list(self._lessons(number))
        needed = {number, *(lesson.number for lesson in lessons)} if lessons else set()
        tiles = {one: self.source.read(self.survey.places[one].window) for one in needed}
        return partial(self._fill, number, lessons, tiles)

    def _lessons(self, number: int) -> Iterator[Lesson]:
        """Enough of them to reach every gap in which a reference that can be learnt anywhere is clear."""
        places, tally, covered = self.survey.places, self.survey.tallies[number], 0
        nearest = sorted(range(len(places)), key=lambda one: distance(places[one].core, places[number].core))
        for one in nearest:
            support = self.support[one]
            ample = _pattern(support >= self.ample)
            main = _pattern(support >= max(MIN_TRAINING_PIXELS, LEAST_SHARE_OF_BEST * support.max()))
            for references in (main, ample):
                if tally.reached_by(covered | (references & ample)) > tally.reached_by(covered):
                    yield Lesson(one, references)
                    covered |= references

    def _fill(
        self, number: int, lessons: Sequence[Lesson], tiles: dict[int, Tile], progress: Progress
    ) -> Fill:
        random, fills, covered = np.random.default_rng([self.seed, number]), [], 0
        for lesson in lessons:
            whole = tiles[number]
            wanted = ~whole.clear & (whole.patterns & lesson.references > 0) & (whole.patterns & covered == 0)
            tile = whole.keeping(lesson.references)
            model = LocalModel(
                tile if lesson.number == number else tiles[lesson.number].keeping(lesson.references),
                wanted,
                random,
            )
            fills.append(Fill.of(self.survey.places[number].window, wanted, *model.predict(tile, wanted)))
            covered |= lesson.references
        return Fill.joined(fills, self.source.band_counts[0])


def _pattern(chosen: np.ndarray) -> int:
    return sum(1 << number for number in np.flatnonzero(chosen).tolist())

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from rasterio.windows import Window

from ml.cloud_removal.paper import patterns
from ml.cloud_removal.paper.regression import fit_bands
from ml.cloud_removal.paper.sampling import draw_samples, sample_size
from ml.cloud_removal.stack import Source, Tile, members
from ml.cloud_removal.survey import Survey
from ml.cloud_removal.windows import Fill
from ml.progress import Progress, Step, within

# Between two reports of progress.
STRETCH_PIXELS = 4096


class PaperFiller:
    """One fit for the whole scene, for each set of references that is clear together."""

    def __init__(
        self, source: Source, survey: Survey, names: Sequence[str], seed: int, progress: Progress
    ) -> None:
        self.source, self.places, self.models = source, survey.places, []
        size = sample_size(survey.whole.clear.total())
        self.fits = patterns.plan_fits(survey.whole, size)
        samples = draw_samples((source.read(place.core) for place in self.places), self.fits, size, seed)
        self.training_pixels = sum(len(sample.keys) for sample in samples)
        for done, (pattern, sample) in enumerate(zip(self.fits, samples, strict=True)):
            part = within(progress, done / len(samples), (done + 1) / len(samples))
            used = ", ".join(str(number + 1) for number in members(pattern))
            part(
                Step(
                    0,
                    "Fitting",
                    log=f"Fit {done + 1} of {len(samples)}: {len(sample.keys):,} pixels of references {used}",
                )
            )
            self.models.append(fit_bands(sample.inputs, sample.outputs, names, part))

    def prepare(self, number: int) -> Callable[[Progress], Fill]:
        window = self.places[number].window
        return partial(self._fill, window, self.source.read(window))

    def _fill(self, window: Window, tile: Tile, progress: Progress) -> Fill:
        chosen = np.where(tile.clear, -1, patterns.assign(tile.patterns, self.fits))
        results, done = np.zeros((2, chosen.size, len(tile.target)), np.float32), 0
        for number, (pattern, model) in enumerate(zip(self.fits, self.models, strict=True)):
            pixels = np.flatnonzero(chosen == number)
            inputs = tile.keeping(pattern).inputs(pixels)
            for start in range(0, len(pixels), STRETCH_PIXELS):
                progress(Step((done + start) / np.count_nonzero(chosen >= 0), "Filling"))
                stretch = slice(start, start + STRETCH_PIXELS)
                results[:, pixels[stretch]] = model.predict(inputs[stretch])
            done += len(pixels)
        return Fill.of(window, chosen >= 0, *results[:, chosen.ravel() >= 0].transpose(0, 2, 1))

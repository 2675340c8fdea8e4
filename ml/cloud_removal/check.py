"""A result's own check: hide clear ground, fill it afresh by the same method, and compare."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import Any

import numpy as np
from rasterio.windows import Window
from scipy import ndimage

from ml.cloud_removal import simulation
from ml.cloud_removal.calibration import Calibration
from ml.cloud_removal.filling import fill_arrays
from ml.cloud_removal.scores import Comparison
from ml.cloud_removal.stack import Source, Tile
from ml.cloud_removal.survey import Survey
from ml.progress import Progress, within

CROP_SIDE = 320
MAX_CROPS = 4
MIN_PIXELS = 200


def check_method(
    source: Source,
    survey: Survey,
    method: str,
    names: Sequence[str],
    calibration: Calibration,
    seed: int,
    progress: Progress,
) -> dict[str, Any] | None:
    """Scores in reflectance, over all bands and for each. None if there is too little clear ground."""
    random, comparisons = np.random.default_rng(seed), []
    # Windows count by their gaps, so the check is made where the filling is.
    gaps = np.array([tally.gaps.total() * bool(tally.trainable(MIN_PIXELS)) for tally in survey.tallies])
    if not gaps.any():
        return None
    numbers = random.choice(len(gaps), min(MAX_CROPS, int((gaps > 0).sum())), False, gaps / gaps.sum())
    for done, number in enumerate(numbers.tolist()):
        window = source.read(survey.places[number].window)
        usable = survey.tallies[number].trainable(MIN_PIXELS)
        tile = clearest_crop(window, window.clear & (window.patterns & usable > 0), CROP_SIDE)
        ground = tile.clear & (tile.patterns & usable > 0)
        if ground.sum() < MIN_PIXELS:
            continue
        holes = simulation.simulated_cloud(
            ground, min(simulation.size_like(~window.clear), CROP_SIDE / 8), random
        )
        part = within(
            lambda step: progress(replace(step, stage="Checking", log="")),
            done / len(numbers),
            (done + 1) / len(numbers),
        )
        mean, deviation = fill_arrays(tile.hiding(holes).target, tile.references, method, seed, part)
        truth, mean = calibration.reflectance(tile.target), calibration.reflectance(mean)
        comparisons.append(
            Comparison.under(holes & np.isfinite(mean[0]), truth, mean, deviation * calibration.scale)
        )
    if not comparisons:
        return None
    whole = Comparison(*map(np.hstack, zip(*map(astuple, comparisons), strict=True)))
    bands = [{"name": name, **whole.scores(band)} for band, name in enumerate(names)]
    return {"pixels": whole.truth.shape[1], **whole.scores(), "bands": bands}


def clearest_crop(tile: Tile, clear: np.ndarray, side: int) -> Tile:
    height, width = (min(side, length) for length in clear.shape)
    counts = ndimage.uniform_filter(clear.astype(np.float32), (height, width), mode="constant")
    fitting = counts[height // 2 :, width // 2 :][: len(clear) - height + 1, : clear.shape[1] - width + 1]
    top, left = np.unravel_index(fitting.argmax(), fitting.shape)
    return tile.read(Window(int(left), int(top), width, height))

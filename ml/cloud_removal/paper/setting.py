"""The ground of the paper's experiment: a crop that is clear on every date, under simulated cloud."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml.cloud_removal import simulation
from ml.cloud_removal.check import clearest_crop
from ml.cloud_removal.products.names import band_named
from ml.cloud_removal.scenes import SceneReader
from ml.cloud_removal.stack import Stack, Tile
from ml.cloud_removal.survey import survey_of
from ml.errors import InputError
from ml.progress import Progress

CROP_SIDE = 256
MIN_PIXELS = 500
# Shares of the crop's side. The paper's masks mix small and large clouds too.
CLOUD_SIZES = (1 / 40, 1 / 10)


@dataclass(frozen=True)
class Setting:
    """All scenes have the same `bands`, in reflectance. `days` count from the target, earliest first."""

    tile: Tile
    bands: list[str]
    days: Sequence[int]
    ground: np.ndarray
    holes: np.ndarray


def set_up(stack: Stack, days: Sequence[int], seed: int, progress: Progress) -> Setting:
    """The stack's references are in the order of their `days`."""
    survey, everything = survey_of(stack, progress), 2 ** len(days) - 1
    number = int(np.argmax([tally.support(everything) for tally in survey.tallies]))
    window = stack.read(survey.places[number].window)
    crop = clearest_crop(window, window.clear & (window.patterns == everything), CROP_SIDE)
    ground = crop.clear & (crop.patterns == everything)
    if ground.sum() < MIN_PIXELS:
        raise InputError(
            f"The experiment needs {MIN_PIXELS} pixels that are clear on all its dates, and these have "
            f"{ground.sum()}. Choose clearer dates, or fewer."
        )
    readers = [stack.target, *stack.references]
    keys = list(map(_band_keys, readers))
    shared = [key for key in keys[0] if all(key in own for own in keys)]
    if not shared:
        raise InputError(
            "The experiment compares the same band on each date, and these share none. Name them alike."
        )
    target, *references = (
        reader.calibration.reflectance(picture[[own.index(key) for key in shared]])
        for reader, picture, own in zip(readers, (crop.target, *crop.references), keys, strict=True)
    )
    random = np.random.default_rng(seed)
    clouds = [
        simulation.simulated_cloud(ground, max(1, size * max(ground.shape)), random, simulation.SHARE / 2)
        for size in CLOUD_SIZES
    ]
    names = [stack.target.spectral_names[keys[0].index(key)] for key in shared]
    return Setting(Tile(target, references), names, days, ground, np.logical_or.reduce(clouds))


def _band_keys(reader: SceneReader) -> list[str]:
    return [band_named(name) or name for name in reader.spectral_names]

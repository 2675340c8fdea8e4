"""The first pass: what is clear, what can be filled, and whether the work can be done at all."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ml.cloud_removal import patterns
from ml.cloud_removal.methods import Method
from ml.cloud_removal.scenes import SceneReader
from ml.cloud_removal.stack import Stack
from ml.errors import InputError
from ml.progress import Progress, Step

STAGE = "Reading the scenes"


@dataclass(frozen=True)
class Survey:
    """Counts of the target's pixels, the patterns to fit and the training pixels wanted for each."""

    clear: int
    fillable: int
    unfillable: int
    fits: list[int]
    sample_size: int


def survey_stack(stack: Stack, method: Method, progress: Progress) -> Survey:
    clear: Counter[int] = Counter()
    gaps: Counter[int] = Counter()
    for tile in stack.tiles(STAGE, progress):
        is_clear, found = tile.clear, tile.patterns
        clear.update(patterns.tally(found[is_clear]))
        gaps.update(patterns.tally(found[~is_clear]))
    _check_target(stack.target, clear.total(), gaps.total(), progress)
    _check_references(stack, patterns.Support(clear).trainable(), progress)
    size = method.sample_size(clear.total())
    fits = patterns.plan_fits(clear, gaps, size)
    reached = patterns.assign(np.array(list(gaps), np.int64), fits) >= 0
    fillable = int(np.array(list(gaps.values()))[reached].sum())
    return Survey(clear.total(), fillable, gaps.total() - fillable, fits, size)


def _check_target(target: SceneReader, clear: int, gaps: int, progress: Progress) -> None:
    if clear < patterns.MIN_TRAINING_PIXELS:
        raise InputError(
            f"{target.name} is wholly cloudy, or nearly: it has {clear} clear pixels, and at least "
            f"{patterns.MIN_TRAINING_PIXELS} are needed to learn from. Choose another date or a larger area, "
            "or check the mask: in a plain one, anything but 0 is cloud."
        )
    if target.mask is None:
        if not gaps:
            raise InputError(
                f"{target.name} has no cloud mask and no nodata to fill. Give a mask of its clouds."
            )
        progress(Step(1, STAGE, log=f"{target.name} has no cloud mask, so only its nodata is filled"))


def _check_references(stack: Stack, usable: int, progress: Progress) -> None:
    if not usable:
        raise InputError(
            f"No reference has enough clear pixels where {stack.target.name} is clear. "
            "Give references with less cloud that overlap it, and check their masks."
        )
    for number, name in enumerate(stack.reference_names):
        if number not in patterns.members(usable):
            progress(
                Step(1, STAGE, log=f"{name} is left out: it shares too few clear pixels with the target")
            )

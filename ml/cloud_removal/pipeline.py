"""Cloud removal from files to files: survey the windows, fill each, check the method, join and save."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.windows import Window, intersect

from ml.cloud_removal.calibration import Calibration
from ml.cloud_removal.check import check_method
from ml.cloud_removal.filling import fill_windows
from ml.cloud_removal.grids import TILE_SIDE
from ml.cloud_removal.methods import DEFAULT_METHOD, Method, method_named
from ml.cloud_removal.outputs import write_results
from ml.cloud_removal.scenes import Scene
from ml.cloud_removal.stack import MAX_REFERENCES, Stack, open_stack
from ml.cloud_removal.survey import STAGE, Survey, require_something_to_learn, survey_of
from ml.cloud_removal.windows import blend
from ml.cloud_removal.workspace import Workspace, open_workspace
from ml.device import best_device
from ml.errors import InputError
from ml.progress import Progress, Step, silent, within

SURVEYED, FILLED, CHECKED, JOINED = 0.1, 0.75, 0.77, 0.88


@dataclass(frozen=True)
class Summary:
    """The three counts add up to the scene. `check` holds the scores on simulated cloud."""

    clear_pixels: int
    filled_pixels: int
    unfillable_pixels: int
    training_pixels: int
    band_names: tuple[str, ...]
    device: str
    calibration: Calibration
    check: dict[str, Any] | None


def remove_clouds(
    target: Scene,
    references: Sequence[Scene],
    out: Path,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    progress: Progress = silent,
) -> Summary:
    """Fill the target's cloud and nodata, writing filled.tif, uncertainty.tif and status.tif in `out`.

    A run that was interrupted goes on from its last finished window.

    Raises:
        InputError: If a file is unusable or the scenes leave nothing to learn from.
    """
    chosen, scenes = method_named(method), (target, *references)
    _check_request(target, references, seed)
    inputs = [Path(path) for scene in scenes for path in (scene.path, scene.mask) if path]
    request = repr([method, seed, [(tuple(scene.bands), bool(scene.mask)) for scene in scenes]])
    with open_stack(target, references) as stack:
        reader, survey = stack.target, survey_of(stack, within(progress, 0, SURVEYED))
        for line in _remarks(stack, survey):
            progress(Step(SURVEYED, STAGE, log=line))
        with open_workspace(Path(out), inputs, request) as workspace:
            learnt = _fill(stack, survey, chosen, seed, workspace, within(progress, SURVEYED, FILLED))
            check = check_method(
                stack,
                survey,
                method,
                reader.spectral_names,
                reader.calibration,
                seed,
                within(progress, FILLED, CHECKED),
            )
            areas = _joined(stack, survey, workspace, within(progress, CHECKED, JOINED))
            clear, filled, unfillable = write_results(workspace.folder, reader, areas)
            progress(Step(1, "Saving", log=f"Filled {filled:,} pixels; {unfillable:,} are unfillable"))
        return Summary(
            clear,
            filled,
            unfillable,
            learnt,
            reader.band_names,
            best_device().type,
            reader.calibration,
            check,
        )


def _check_request(target: Scene, references: Sequence[Scene], seed: int) -> None:
    if not 1 <= len(references) <= MAX_REFERENCES:
        raise InputError(f"Give 1 to {MAX_REFERENCES} references: other dates of the same place.")
    if Path(target.path).resolve() in {Path(reference.path).resolve() for reference in references}:
        raise InputError(f"{Path(target.path).name} is the target. Remove it from the references.")
    if seed < 0:
        raise InputError("The seed must be 0 or more.")


def _remarks(stack: Stack, survey: Survey) -> Iterator[str]:
    """Refuse what cannot be done, and say what will be done otherwise than the user may think."""
    name, usable = stack.target.name, survey.whole.trainable()
    require_something_to_learn(survey.whole, name)
    if stack.target.mask is None:
        if not survey.whole.gaps:
            raise InputError(f"{name} has no cloud mask and no nodata to fill. Give a mask of its clouds.")
        yield f"{name} has no cloud mask, so only its nodata is filled"
    for number, reference in enumerate(stack.references):
        if not usable >> number & 1:
            yield f"{reference.name} is left out: it shares too few clear pixels with the target"
        elif reference.mask is None:
            yield f"{reference.name} has no cloud mask, so it is taken to be clear"


def _fill(
    stack: Stack, survey: Survey, method: Method, seed: int, workspace: Workspace, progress: Progress
) -> int:
    filler = method.start(
        stack, survey, stack.target.spectral_names, seed, within(progress, 0, method.start_share)
    )
    left = [number for number in range(len(survey.places)) if not workspace.has(number)]
    if done := len(survey.places) - len(left):
        progress(
            Step(
                method.start_share,
                "Filling",
                log=f"Resuming: {done} of {len(survey.places)} windows are done",
            )
        )
    for number, fill in fill_windows(method, filler, left, within(progress, method.start_share, 1)):
        workspace.save(number, fill)
    return filler.training_pixels


def _joined(
    stack: Stack, survey: Survey, workspace: Workspace, progress: Progress
) -> Iterator[tuple[Window, np.ndarray, np.ndarray]]:
    areas, load = stack.target.grid.tiles(2 * TILE_SIDE), lru_cache(12)(workspace.load)
    for done, area in enumerate(areas):
        progress(Step(done / len(areas), "Joining the windows"))
        fills = (
            (window, load(number))
            for number, (_, window) in enumerate(survey.places)
            if intersect(window, area)
        )
        yield area, *blend(area, stack.band_counts[0], fills)
    progress(Step(1, "Making overviews"))

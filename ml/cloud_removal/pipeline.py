"""Cloud removal from files to files, in three passes over the tiles: survey, sample, fill."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.cloud_removal import patterns
from ml.cloud_removal.methods import DEFAULT_METHOD, Method, Model, method_named
from ml.cloud_removal.outputs import FilledTile, Status, staged, write_results
from ml.cloud_removal.sampling import Sample, draw_samples
from ml.cloud_removal.scenes import Scene
from ml.cloud_removal.stack import Stack, Tile, open_stack
from ml.cloud_removal.survey import Survey, survey_stack
from ml.device import best_device
from ml.errors import InputError
from ml.progress import Progress, Step, silent, within

BATCH_PIXELS = 1024
SURVEYED, SAMPLED = 0.03, 0.06
# For the progress bar: a training pixel takes about as long as filling this many.
TRAINING_COST = 40


@dataclass(frozen=True)
class Summary:
    """The three counts add up to the scene. `training_pixels` is the sum over all fits."""

    clear_pixels: int
    filled_pixels: int
    unfillable_pixels: int
    training_pixels: int
    band_names: tuple[str, ...]
    device: str


def remove_clouds(
    target: Scene,
    references: Sequence[Scene],
    out: Path,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    progress: Progress = silent,
) -> Summary:
    """Fill the target's cloud and nodata, writing filled.tif, uncertainty.tif and status.tif in `out`.

    Raises:
        InputError: If a file is unusable or the scenes leave nothing to learn from.
    """
    chosen = method_named(method)
    _check_request(target, references, seed)
    inputs = [path for scene in (target, *references) for path in (scene.path, scene.mask) if path]
    with open_stack(target, references) as stack, staged(Path(out), inputs) as folder:
        summary = _run(stack, chosen, seed, folder, progress)
        line = f"Filled {summary.filled_pixels:,} pixels; {summary.unfillable_pixels:,} are unfillable"
        progress(Step(1, "Saving", log=line))
    return summary


def _check_request(target: Scene, references: Sequence[Scene], seed: int) -> None:
    if not 1 <= len(references) <= patterns.MAX_REFERENCES:
        raise InputError(f"Give 1 to {patterns.MAX_REFERENCES} references: other dates of the same place.")
    if Path(target.path).resolve() in {Path(reference.path).resolve() for reference in references}:
        raise InputError(f"{Path(target.path).name} is the target. Remove it from the references.")
    if seed < 0:
        raise InputError("The seed must be 0 or more.")


def _run(stack: Stack, method: Method, seed: int, folder: Path, progress: Progress) -> Summary:
    survey = survey_stack(stack, method, within(progress, 0, SURVEYED))
    tiles = stack.tiles("Choosing training pixels", within(progress, SURVEYED, SAMPLED))
    samples = draw_samples(tiles, survey.fits, survey.sample_size, seed)
    training_pixels = sum(len(sample.keys) for sample in samples)
    effort = TRAINING_COST * training_pixels
    fitted = SAMPLED + (1 - SAMPLED) * effort / max(1, effort + survey.fillable)
    models = list(_fit_models(stack, method, survey.fits, samples, within(progress, SAMPLED, fitted)))
    filled = _fill_tiles(stack, survey, models, within(progress, fitted, 1))
    write_results(folder, stack.target, filled, has_holes=survey.unfillable > 0)
    band_names, device = stack.target.band_names, best_device().type
    return Summary(survey.clear, survey.fillable, survey.unfillable, training_pixels, band_names, device)


def _fit_models(
    stack: Stack, method: Method, fits: Sequence[int], samples: Sequence[Sample], progress: Progress
) -> Iterator[Model]:
    band_names = [stack.target.band_names[band] for band in stack.target.bands]
    for done, (pattern, sample) in enumerate(zip(fits, samples, strict=True)):
        part = within(progress, done / len(fits), (done + 1) / len(fits))
        names = ", ".join(stack.reference_names[n] for n in patterns.members(pattern))
        part(Step(0, "Fitting", log=f"Fit {done + 1} of {len(fits)}: {len(sample.keys):,} pixels of {names}"))
        yield method.fit(sample.inputs, sample.outputs, band_names, part)


def _fill_tiles(
    stack: Stack, survey: Survey, models: Sequence[Model], progress: Progress
) -> Iterator[FilledTile]:
    done = 0

    def report(_: Step | None = None) -> None:
        # Time goes with the pixels filled, not with the tiles read.
        progress(Step(done / max(1, survey.fillable), "Filling"))

    for tile in stack.tiles("Filling", report):
        status = np.where(tile.clear, Status.CLEAR, Status.UNFILLABLE).astype(np.uint8)
        mean, deviation = np.zeros((2, *tile.target.shape))
        for number, pixels in _batches(tile, survey.fits):
            predicted = models[number].predict(tile.inputs(survey.fits[number], pixels))
            mean[:, pixels], deviation[:, pixels] = (values.T for values in predicted)
            status[pixels] = Status.FILLED
            done += len(pixels)
            report()
        yield FilledTile(tile.window, status, mean, deviation)


def _batches(tile: Tile, fits: Sequence[int]) -> Iterator[tuple[int, np.ndarray]]:
    """The tile's fillable gaps in small batches, each with the position of its fit."""
    chosen = np.where(tile.clear, -1, patterns.assign(tile.patterns, fits))
    for number in range(len(fits)):
        pixels = np.flatnonzero(chosen == number)
        for start in range(0, len(pixels), BATCH_PIXELS):
            yield number, pixels[start : start + BATCH_PIXELS]

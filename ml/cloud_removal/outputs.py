"""The three result files."""

from collections.abc import Iterable
from contextlib import ExitStack
from enum import IntEnum
from pathlib import Path

import numpy as np
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ml.cloud_removal.bands import tagged_calibration
from ml.cloud_removal.calibration import GUESSED
from ml.cloud_removal.cogs import write_cog
from ml.cloud_removal.grids import Grid
from ml.cloud_removal.rasters import nodata_for, to_stored
from ml.cloud_removal.scenes import SceneReader
from ml.cloud_removal.terms import FILLED, STATUS, UNCERTAINTY

# Never written. Without a tag, readers would take the 0 of clear pixels for nodata.
STATUS_NODATA = 255


class Status(IntEnum):
    CLEAR = 0
    FILLED = 1
    UNFILLABLE = 2


def write_results(
    folder: Path, target: SceneReader, areas: Iterable[tuple[Window, np.ndarray, np.ndarray]]
) -> list[int]:
    """Write each area's mean and deviation, NaN where nothing was filled. Gives the count of each Status."""
    bands, grid, labels = target.bands, target.grid, _labels(target)
    # A standard deviation scales with the values but does not shift with them.
    spread = {name: values for name, values in labels.items() if name not in ("offsets", "colorinterp")}
    counts = np.zeros(len(Status), int)
    with ExitStack() as files:
        filled = files.enter_context(
            write_cog(folder / FILLED, grid, bands.dtype, bands.nodata, labels, is_smooth=True)
        )
        uncertainty = files.enter_context(
            write_cog(folder / UNCERTAINTY, grid, "float32", np.nan, spread, is_smooth=False)
        )
        statuses = files.enter_context(
            write_cog(
                folder / STATUS, grid, "uint8", STATUS_NODATA, {"descriptions": ("status",)}, is_smooth=False
            )
        )
        statuses.update_tags(1, **{member.name.lower(): member.value for member in Status})
        for window, mean, deviation in areas:
            is_filled = np.isfinite(mean[0]) & (gaps := np.isnan(target.clear_values(window)[0]))
            status = (Status.UNFILLABLE * gaps - is_filled).astype(np.uint8)
            # Clear pixels are copied as stored: float32 would round wider types.
            values = bands.stored(window)
            deviations = np.zeros(values.shape, np.float32)
            for own, band in enumerate(bands.spectral):
                values[band][is_filled] = to_stored(mean[own][is_filled], bands.dtype, bands.nodata)
                np.copyto(deviations[band], deviation[own], where=is_filled)
            values[:, status == Status.UNFILLABLE] = nodata_for(bands.dtype, bands.nodata)
            deviations[:, status == Status.UNFILLABLE] = np.nan
            for file, content in ((filled, values), (uncertainty, deviations), (statuses, status[None])):
                file.write(content, window=window)
            counts += np.bincount(status.ravel(), minlength=len(Status))
        if counts[Status.UNFILLABLE] and bands.nodata is None:
            _mark_holes(filled, statuses, grid, nodata_for(bands.dtype, None))
    return counts.tolist()


def _mark_holes(filled: DatasetWriter, statuses: DatasetWriter, grid: Grid, nodata: float) -> None:
    """By a nodata tag or, if clear pixels hold that value too, by a mask inside the file."""

    def has_data(tile: Window) -> np.ndarray:
        return statuses.read(1, window=tile) != Status.UNFILLABLE

    if any(((filled.read(window=tile) == nodata) & has_data(tile)).any() for tile in grid.tiles()):
        for tile in grid.tiles():
            filled.write_mask(has_data(tile), window=tile)
    else:
        filled.nodata = nodata


def _labels(target: SceneReader) -> dict[str, tuple]:
    """The target's own, with the scale and offset of its metadata, which does not travel with the result."""
    labels, known = target.bands.labels, target.calibration
    tagged = tagged_calibration(target.bands)
    if known == tagged or (known.source == GUESSED and not tagged):
        return labels
    is_spectral = [band in target.bands.spectral for band in range(len(target.band_names))]
    return labels | {
        "scales": tuple(known.scale if one else 1 for one in is_spectral),
        "offsets": tuple(known.offset * known.scale * one for one in is_spectral),
    }

"""The three result files, which appear only when all are complete."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader, DatasetWriter
from rasterio.windows import Window

from ml.cloud_removal import rasters
from ml.cloud_removal.scenes import SceneReader
from ml.errors import InputError

FILLED, UNCERTAINTY, STATUS = FILE_NAMES = ("filled.tif", "uncertainty.tif", "status.tif")
# Never written. Without a tag, readers would take the 0 of clear pixels for nodata.
STATUS_NODATA = 255
LAYOUT = {"driver": "GTiff", "tiled": True, "compress": "deflate", "bigtiff": "if_safer"}


class Status(IntEnum):
    CLEAR = 0
    FILLED = 1
    UNFILLABLE = 2


@dataclass(frozen=True)
class FilledTile:
    """`status` is (pixels,). `mean` and `deviation` are (spectral bands, pixels), read where it is FILLED."""

    window: Window
    status: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray


@contextmanager
def staged(out: Path, inputs: Sequence[Path]) -> Iterator[Path]:
    """A folder to write the results in. They move to `out` if the block ends without an error."""
    _check_replaceable(out, inputs)
    try:
        out.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".unfinished-", dir=out)
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}. Choose another folder.") from error
    with scratch as folder:
        yield Path(folder)
        for name in FILE_NAMES:
            Path(folder, name).replace(out / name)


def write_results(folder: Path, target: SceneReader, tiles: Iterable[FilledTile], has_holes: bool) -> None:
    """`has_holes` says that some pixel is unfillable, so an untagged target's result needs a nodata tag."""
    source = target.dataset
    nodata = nodata_value(source) if has_holes else source.nodata
    with ExitStack() as files:
        filled = files.enter_context(_create(folder / FILLED, source, source.count, source.dtypes[0], nodata))
        uncertainty = files.enter_context(
            _create(folder / UNCERTAINTY, source, source.count, "float32", np.nan)
        )
        status = files.enter_context(_create(folder / STATUS, source, 1, "uint8", STATUS_NODATA))
        _label(source, filled, uncertainty, status)
        for tile in tiles:
            shape = (-1, tile.window.height, tile.window.width)
            filled.write(_filled_values(target, tile).reshape(shape), window=tile.window)
            uncertainty.write(_deviations(target, tile).reshape(shape), window=tile.window)
            status.write(tile.status.reshape(shape), window=tile.window)


def nodata_value(dataset: DatasetReader) -> float:
    if dataset.nodata is not None:
        return dataset.nodata
    return 0 if np.issubdtype(dataset.dtypes[0], np.integer) else np.nan


def to_stored(values: np.ndarray, dtype: np.dtype, nodata: float) -> np.ndarray:
    """The nearest values of `dtype` that are not `nodata`."""
    if not np.issubdtype(dtype, np.integer):
        stored = values.astype(dtype)
        return np.where(stored == nodata, np.nextafter(stored, np.inf), stored)
    limits = np.iinfo(dtype)
    lowest, highest = limits.min + (nodata == limits.min), limits.max - (nodata == limits.max)
    rounded = np.clip(np.rint(values), lowest, highest)
    return np.where(rounded == nodata, nodata + np.where(values < nodata, -1, 1), rounded).astype(dtype)


def _filled_values(target: SceneReader, tile: FilledTile) -> np.ndarray:
    source, filled = target.dataset, tile.status == Status.FILLED
    # Clear pixels are copied as stored: float32 would round wider types.
    values = rasters.read(source, range(source.count), tile.window).data.reshape(source.count, -1)
    values[np.ix_(target.bands, filled)] = to_stored(tile.mean[:, filled], values.dtype, nodata_value(source))
    values[:, tile.status == Status.UNFILLABLE] = nodata_value(source)
    return values


def _deviations(target: SceneReader, tile: FilledTile) -> np.ndarray:
    values = np.zeros((target.dataset.count, tile.status.size), np.float32)
    values[target.bands] = np.where(tile.status == Status.FILLED, tile.deviation, 0)
    values[:, tile.status == Status.UNFILLABLE] = np.nan
    return values


def _check_replaceable(out: Path, inputs: Sequence[Path]) -> None:
    for result in (out / name for name in FILE_NAMES):
        if result.is_dir():
            raise InputError(f"{result} is a folder. Choose another folder for the results.")
        if result.exists() and any(result.samefile(path) for path in inputs):
            raise InputError(f"{result} is an input and would be overwritten. Choose another folder.")


def _create(path: Path, like: DatasetReader, count: int, dtype: str, nodata: float | None) -> DatasetWriter:
    grid = {"crs": like.crs, "transform": like.transform, "width": like.width, "height": like.height}
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        # Left to itself, GDAL makes the fourth band of an 8-bit file transparency.
        return rasterio.open(
            path, "w", count=count, dtype=dtype, nodata=nodata, photometric="minisblack", **grid, **LAYOUT
        )


def _label(
    source: DatasetReader, filled: DatasetWriter, uncertainty: DatasetWriter, status: DatasetWriter
) -> None:
    for result in (filled, uncertainty):
        result.descriptions, result.scales, result.units = source.descriptions, source.scales, source.units
    # A standard deviation scales with the values but does not shift with them.
    filled.offsets = source.offsets
    filled.colorinterp = source.colorinterp
    status.descriptions = ("status",)
    status.update_tags(1, **{member.name.lower(): member.value for member in Status})

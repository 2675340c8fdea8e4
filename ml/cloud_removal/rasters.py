"""The one way to open and read a raster file, safe for files that strangers upload."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ml.errors import InputError

DRIVERS = ("GTiff", "JP2OpenJPEG")
DTYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64")
MAX_SIDE = 40_000
MAX_BANDS = 64
GDAL_OPTIONS = {
    # Side-car files (.aux.xml, .ovr, .msk) can name other files and URLs.
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    # The default is a share of the machine's memory, which a large scene would fill.
    "GDAL_CACHEMAX": 512 * 2**20,
}


@contextmanager
def open_raster(path: Path) -> Iterator[DatasetReader]:
    """Open a GeoTIFF or JPEG 2000 file, and nothing that lies beside it or that it names."""
    # GDAL looks for side-cars lazily, so the options must last as long as the dataset.
    with rasterio.Env(**GDAL_OPTIONS), _open(Path(path)) as dataset:
        _check(dataset)
        _check_labels(dataset)
        yield dataset


def name_of(dataset: DatasetReader) -> str:
    return Path(dataset.name).name


def read(
    dataset: DatasetReader,
    bands: Sequence[int],
    window: Window | None = None,
    shape: tuple[int, int] | None = None,
) -> np.ma.MaskedArray:
    """Stored values (bands, rows, columns) of 0-based `bands`, masked where the file says nodata."""
    try:
        return dataset.read([band + 1 for band in bands], window=window, out_shape=shape, masked=True)
    except RasterioIOError as error:
        raise InputError(f"{name_of(dataset)} is truncated or damaged. Copy or download it again.") from error


def read_values(
    dataset: DatasetReader,
    bands: Sequence[int],
    window: Window | None = None,
    shape: tuple[int, int] | None = None,
) -> np.ndarray:
    """As `read`, in float32. A pixel that lacks any of the bands is NaN in all of them."""
    stored = read(dataset, bands, window, shape)
    values = stored.filled(0).astype(np.float32)
    missing = (np.ma.getmaskarray(stored) | ~np.isfinite(values)).any(axis=0)
    if dataset.nodata is None:
        # Sentinel-2 marks nodata with 0 and HLS with -9999, and conversions often lose the tag.
        missing |= (values == 0).all(axis=0) | (values == -9999).any(axis=0)
    values[:, missing] = np.nan
    return values


def reduced_shape(dataset: DatasetReader, longest_side: int) -> tuple[int, int]:
    """(rows, columns) that fit within `longest_side`. A small raster keeps its size."""
    factor = min(1, longest_side / max(dataset.shape))
    return max(1, round(dataset.height * factor)), max(1, round(dataset.width * factor))


def _open(path: Path) -> DatasetReader:
    if not path.is_file():
        raise InputError(f"{path.name} is not a file. Give the path of a GeoTIFF or JPEG 2000 file.")
    for driver in DRIVERS:
        with (
            suppress(RasterioIOError, UnicodeDecodeError),
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        ):
            return rasterio.open(path.absolute(), driver=driver)
    raise InputError(
        f"{path.name} cannot be read as GeoTIFF or JPEG 2000. "
        "Convert it to GeoTIFF or, if it is one, copy or download it again."
    )


def _check(dataset: DatasetReader) -> None:
    name = name_of(dataset)
    # GDAL follows this tag, with any driver, when asked for a reduced read.
    if dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
        raise InputError(
            f"{name} refers to another file for its overviews. Save it as a self-contained GeoTIFF."
        )
    if not 1 <= dataset.count <= MAX_BANDS:
        raise InputError(f"{name} has {dataset.count} bands. Give a file with 1 to {MAX_BANDS}.")
    if len(set(dataset.dtypes)) > 1 or dataset.dtypes[0] not in DTYPES:
        raise InputError(f"{name} holds {dataset.dtypes[0]} values. Convert it to uint16 or float32.")
    if max(dataset.shape) > MAX_SIDE:
        raise InputError(f"{name} is over {MAX_SIDE:,} pixels on a side. Crop it.")
    if dataset.transform.is_degenerate or not np.isfinite(dataset.transform[:6]).all():
        raise InputError(f"{name} has an invalid pixel size or position. Georeference it again.")


def _check_labels(dataset: DatasetReader) -> None:
    try:
        _ = dataset.descriptions, dataset.units
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name_of(dataset)} has band labels that are not UTF-8. Rename its bands."
        ) from error

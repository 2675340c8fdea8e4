"""The one way to open and read a raster file, safe for files that strangers upload."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ml.cloud_removal.grids import Grid
from ml.errors import InputError
from ml.files import is_there

DRIVERS = ("GTiff", "JP2OpenJPEG")
DTYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64")
MAX_SIDE = 40_000
MAX_BANDS = 64
# Many programs mark nodata with the lowest float, and conversions lose that tag too.
FLOAT_NODATA = 1e30
GDAL_OPTIONS = {
    # Side-car files (.aux.xml, .ovr, .msk) can name other files and URLs.
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    # The default is a share of the machine's memory, which a large scene would fill.
    "GDAL_CACHEMAX": 256 * 2**20,
}


@dataclass(frozen=True)
class Raster:
    dataset: DatasetReader
    grid: Grid

    @property
    def name(self) -> str:
        return Path(self.dataset.name).name

    def read(
        self, bands: Sequence[int], window: Window | None = None, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """Stored values (bands, rows, columns) of 0-based `bands`, reduced to `shape` if that is given."""
        with self._intact():
            return self.dataset.read([band + 1 for band in bands], window=window, out_shape=shape)

    def values(
        self, bands: Sequence[int], window: Window | None = None, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """As `read`, in float32. A pixel that lacks any of the bands is NaN in all of them."""
        stored, nodata = self.read(bands, window, shape), self.dataset.nodata
        # Sentinel-2 marks nodata with 0 and HLS with -9999, and conversions often lose the tag.
        missing = (stored == (-9999 if nodata is None else nodata)).any(axis=0)
        if nodata is None:
            missing |= ~stored.any(axis=0)
        if MaskFlags.per_dataset in self.dataset.mask_flag_enums[bands[0]]:
            with self._intact():
                missing |= self.dataset.read_masks(bands[0] + 1, window=window, out_shape=shape) == 0
        with np.errstate(over="ignore"):
            values = stored.astype(np.float32)
        if stored.dtype.kind == "f":
            missing |= ~(np.abs(values) < FLOAT_NODATA).all(axis=0)
        np.copyto(values, np.nan, where=missing)
        return values

    @contextmanager
    def _intact(self) -> Iterator[None]:
        try:
            yield
        except RasterioIOError as error:
            raise InputError(f"{self.name} is truncated or damaged. Copy or download it again.") from error


@contextmanager
def open_raster(path: Path) -> Iterator[Raster]:
    """Open a GeoTIFF or JPEG 2000 file, and nothing that lies beside it or that it names."""
    # GDAL looks for side-cars lazily, so the options must last as long as the dataset.
    with rasterio.Env(**GDAL_OPTIONS), _open(Path(path)) as dataset:
        _check(dataset, Path(path).name)
        yield Raster(dataset, Grid(dataset.crs or None, dataset.transform, dataset.width, dataset.height))


def nodata_for(dtype: str, tag: float | None) -> float:
    if tag is not None:
        return tag
    return np.nan if dtype.startswith("float") else 0


def to_stored(values: np.ndarray, dtype: str, tag: float | None) -> np.ndarray:
    """Nodata for NaN, and for the rest the nearest values of `dtype` that are not nodata."""
    nodata = nodata_for(dtype, tag)
    if dtype.startswith("float"):
        stored = values.astype(dtype)
        stored = np.where(stored == nodata, np.nextafter(stored, np.inf), stored)
    else:
        limits = np.iinfo(dtype)
        lowest, highest = limits.min + (nodata == limits.min), limits.max - (nodata == limits.max)
        stored = np.clip(np.rint(values, dtype=np.float64), lowest, highest)
        stored = np.where(stored == nodata, nodata + np.where(values < nodata, -1, 1), stored)
    return np.where(np.isnan(values), nodata, stored).astype(dtype)


def _open(path: Path) -> DatasetReader:
    if not (is_there(path) and path.is_file()):
        raise InputError(f"{path.name} is not a file. Check its path.")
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


def _check(dataset: DatasetReader, name: str) -> None:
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
    try:
        _ = dataset.descriptions, dataset.units
    except UnicodeDecodeError as error:
        raise InputError(f"{name} has band labels that are not UTF-8. Rename its bands.") from error

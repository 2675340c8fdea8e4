"""Writing Cloud-Optimised GeoTIFFs a window at a time."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import rasterio
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetWriter
from rasterio.shutil import copy

from ml.cloud_removal.grids import TILE_SIDE, Grid
from ml.cloud_removal.rasters import GDAL_OPTIONS

COMMON = {"bigtiff": "if_safer", "num_threads": "all_cpus"}
# Left to itself, GDAL makes the fourth band of an 8-bit file transparency.
DRAFT = {"tiled": True, "blockxsize": TILE_SIDE, "blockysize": TILE_SIDE, "photometric": "minisblack"}
# The draft's compression is the quickest, and the result's the one that every reader has.
QUICK, PORTABLE = {"compress": "zstd", "zstd_level": 1}, {"compress": "deflate", "level": 1}


@contextmanager
def write_cog(
    path: Path, grid: Grid, dtype: str, nodata: float | None, labels: Mapping[str, tuple], is_smooth: bool
) -> Iterator[DatasetWriter]:
    """`labels` has a description for each band. Overviews average if `is_smooth`, and else pick."""
    draft = path.with_suffix(".draft.tif")
    layout = {"crs": grid.crs, "transform": grid.transform, "dtype": dtype, "nodata": nodata}
    size = grid.width, grid.height, len(labels["descriptions"])
    with (
        rasterio.Env(**GDAL_OPTIONS),
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
    ):
        with rasterio.open(draft, "w+", "GTiff", *size, **layout, **DRAFT, **QUICK, **COMMON) as file:
            for name, values in labels.items():
                setattr(file, name, values)
            yield file
        # GDAL makes this layout only by copying a finished file.
        resampling, predictor = ("average", "yes") if is_smooth else ("nearest", "no")
        copy(draft, path, driver="COG", resampling=resampling, predictor=predictor, **PORTABLE, **COMMON)
    draft.unlink()

"""Copying a scene, whatever its form, to files that are quick to read in windows."""

from pathlib import Path

import numpy as np

from ml.cloud_removal.cogs import write_cog
from ml.cloud_removal.masks import Mask
from ml.cloud_removal.scenes import SceneReader
from ml.errors import InputError
from ml.progress import Progress, Step, silent


def copy_bands(reader: SceneReader, path: Path, progress: Progress = silent) -> None:
    bands, tiles = reader.bands, reader.grid.tiles()
    with write_cog(path, reader.grid, bands.dtype, bands.nodata, bands.labels, is_smooth=True) as file:
        for done, tile in enumerate(tiles):
            progress(Step(done / len(tiles), f"Copying {reader.name}"))
            file.write(bands.stored(tile), window=tile)


def copy_mask(mask: Mask, path: Path) -> None:
    """The copy's description tells its kind, so its name need not."""
    raster, labels = mask.raster, {"descriptions": (mask.kind,)}
    with write_cog(
        path, raster.grid, raster.dataset.dtypes[0], raster.dataset.nodata, labels, is_smooth=False
    ) as file:
        for tile in raster.grid.tiles():
            file.write(raster.read([mask.band], tile), window=tile)


def cloud_share(reader: SceneReader) -> float | None:
    """The part of the pixels with data that the mask rejects; None without a mask."""
    with_data = cloudy = 0
    for tile in reader.grid.tiles():
        has_data = np.isfinite(reader.bands.values(tile)[0])
        with_data += int(has_data.sum())
        cloudy += int((has_data & reader.masked(tile)).sum())
    if not with_data:
        raise InputError(f"{reader.name} holds only nodata. Give a scene that shows the site.")
    return cloudy / with_data if reader.mask else None


def have_same_pixels(first: SceneReader, second: SceneReader) -> bool:
    return first.grid.matches(second.grid) and all(
        np.array_equal(first.bands.stored(tile), second.bands.stored(tile), equal_nan=True)
        for tile in first.grid.tiles()
    )

"""A scene: one date's bands and its cloud mask. Nothing here imports torch."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath

import numpy as np
from rasterio.enums import Resampling
from rasterio.windows import Window

from ml.cloud_removal import masks
from ml.cloud_removal.bands import BandFiles, Bands, OneFile, tagged_calibration
from ml.cloud_removal.calibration import Calibration, settle
from ml.cloud_removal.grids import Grid, Layer, overlaps
from ml.cloud_removal.products.archives import Archive, Folder, is_archive, open_container
from ml.cloud_removal.products.finding import Product, find_products
from ml.cloud_removal.products.metadata import Metadata, from_name, read_metadata, read_position
from ml.cloud_removal.products.names import MASK, WHOLE
from ml.cloud_removal.rasters import Raster, open_raster
from ml.errors import InputError

# A mask that was cut out on another grid may miss a rim of the scene.
MAX_UNCOVERED_SHARE = 0.02
GLANCE_SIDE = 160


@dataclass(frozen=True)
class Scene:
    """`path` is a raster file, or a folder or zip of one product, of which `bands` chooses some.

    Without `mask`, the scene's own SCL or Fmask serves. `calibration` overrules what the scene says.
    """

    path: Path
    mask: Path | None = None
    bands: Sequence[str] = ()
    calibration: Calibration | None = None


class SceneReader:
    """An open scene, read in windows of its own grid."""

    def __init__(
        self, name: str, bands: Bands, mask: masks.Mask | None, said: Sequence[Metadata], scene: Scene
    ) -> None:
        self.name, self.bands, self.grid, self.mask = name, bands, bands.grid, mask
        self.given = scene.calibration
        self.band_names = tuple(text or f"Band {n}" for n, text in enumerate(bands.labels["descriptions"], 1))
        self.spectral_names = [self.band_names[band] for band in bands.spectral]
        self.day = next((one.day for one in said if one.day), None)
        self.claimed = next((one.calibration for one in said if one.calibration), None)
        self.rejected = self._align(mask) if mask else None

    @cached_property
    def calibration(self) -> Calibration:
        if self.given:
            return self.given
        sample = self._reduced[:, np.isfinite(self._reduced[0])]
        tagged = tagged_calibration(self.bands)
        # Tools often tag the scale and forget the offset.
        claimed = tagged if tagged and tagged.offset else self.claimed or tagged
        return settle(claimed, sample, self.bands.dtype)

    def masked(self, window: Window) -> np.ndarray:
        """Boolean (rows, columns): what the mask rejects or does not reach."""
        if self.rejected is None:
            return np.zeros((window.height, window.width), bool)
        return self.rejected.read(window)[0] != 0

    def clear_values(self, window: Window) -> np.ndarray:
        """Float32 (spectral bands, rows, columns), NaN under the mask and where there is no data."""
        values = self.bands.values(window)
        np.copyto(values, np.nan, where=self.masked(window))
        return values

    def on(self, target: SceneReader) -> Layer:
        """The clear values on the target's grid. Masking comes first, so no cloud bleeds into them."""
        if not overlaps(self.grid, target.grid, f"{self.name} and {target.name}"):
            raise InputError(
                f"{self.name} does not overlap {target.name}. Give references of the same place."
            )
        return Layer(self.grid, len(self.bands.spectral), self.clear_values).on(
            target.grid, Resampling.bilinear
        )

    def glance(self) -> Layer:
        """The clear values of the whole scene, much reduced and held in memory."""
        grid, values = self.grid.reduced(GLANCE_SIDE), self._reduced.copy()
        if self.mask:
            values[:, self.mask.glance(4 * GLANCE_SIDE).on(grid, Resampling.max).read(grid.whole)[0] != 0] = (
                np.nan
            )
        return Layer.of(grid, values)

    @cached_property
    def _reduced(self) -> np.ndarray:
        return self.bands.values(shape=self.grid.reduced(GLANCE_SIDE).shape)

    def _align(self, mask: masks.Mask) -> Layer:
        grid, name = mask.raster.grid, mask.raster.name
        drawn_by_hand = grid.crs is None and grid.transform.is_identity
        if self.grid.matches(grid) or (drawn_by_hand and grid.shape == self.grid.shape):
            self.mask = replace(mask, raster=replace(mask.raster, grid=self.grid)) if drawn_by_hand else mask
            return Layer(self.grid, 1, mask.read)
        if not overlaps(grid, self.grid, f"{name} and {self.name}") or not self._covered_by(grid):
            raise InputError(f"{name} does not cover {self.name}. Give the mask of the whole scene.")
        return Layer(grid, 1, mask.read).on(self.grid, Resampling.nearest)

    def _covered_by(self, grid: Grid) -> bool:
        probes = np.nonzero(np.isfinite(self._reduced[0]))
        if not len(probes[0]):
            return True
        rows, columns = grid.locate(self.grid.reduced(GLANCE_SIDE), *probes)
        inside = (rows >= 0) & (rows < grid.height) & (columns >= 0) & (columns < grid.width)
        return bool(1 - inside.mean() <= MAX_UNCOVERED_SHARE)


@contextmanager
def open_scene(scene: Scene) -> Iterator[SceneReader]:
    path = Path(scene.path)
    with ExitStack() as files:
        if path.is_dir() or is_archive(path):
            container = files.enter_context(open_container(path))
            yield files.enter_context(open_product(container, _only_product(container), scene))
        else:
            raster = files.enter_context(open_raster(path))
            yield SceneReader(
                path.name,
                OneFile(raster),
                _given_mask(files, scene) or masks.own_mask(raster),
                [from_name(path.name)],
                scene,
            )


@contextmanager
def open_product(container: Folder | Archive, product: Product, scene: Scene) -> Iterator[SceneReader]:
    with ExitStack() as files:
        images = {
            band: files.enter_context(open_part(container, file))
            for band, file in product.images(scene.bands).items()
        }
        mask = _given_mask(files, scene)
        if not mask and (file := product.finest(MASK)):
            mask = masks.mask_in(files.enter_context(open_part(container, file)))
        first = next(iter(images.values()))
        bands = OneFile(first) if WHOLE in images else BandFiles(images)
        # The product's own XML goes before a catalogue's JSON.
        said = [
            read_metadata(container.fetch(file))
            for file in sorted(product.metadata, key=lambda one: one.suffix != ".xml")
        ]
        said += map(from_name, (product.name, product.folder.name or container.name))
        yield SceneReader(product.name, bands, mask or masks.own_mask(first), said, scene)


@contextmanager
def open_part(container: Folder | Archive, file: PurePath) -> Iterator[Raster]:
    """A product's file. One without a position of its own takes that of its .aux.xml."""
    with open_raster(container.fetch(file)) as raster:
        beside = file.with_name(f"{file.name}.aux.xml")
        if (
            raster.grid.crs is None
            and beside in container.files
            and (found := read_position(container.fetch(beside)))
        ):
            raster = replace(raster, grid=replace(raster.grid, crs=found[0], transform=found[1]))
        yield raster


def _given_mask(files: ExitStack, scene: Scene) -> masks.Mask | None:
    return masks.mask_in(files.enter_context(open_raster(scene.mask))) if scene.mask else None


def _only_product(container: Folder | Archive) -> Product:
    products = [one for one in find_products(container.files, container.name) if not one.is_lone_mask]
    if not products:
        raise InputError(
            f"{container.path.name} holds no bands. Give a SAFE product, or GeoTIFF or JPEG 2000 files "
            "named after their bands, such as B04.tif."
        )
    if len(products) > 1:
        names = f"{len(products)} scenes, such as {products[0].name} and {products[1].name}"
        raise InputError(f"{container.path.name} holds {names}. Give one scene's file or folder.")
    return products[0]

"""Real Sentinel-2 scenes, in the forms that they are downloaded in."""

import json
import shutil

import numpy as np
import pytest
import rasterio

from ml.cloud_removal.copies import cloud_share
from ml.cloud_removal.filling import fill_arrays
from ml.cloud_removal.products.archives import open_container
from ml.cloud_removal.products.finding import find_products
from ml.cloud_removal.products.metadata import read_metadata
from ml.cloud_removal.scenes import Scene, open_product, open_scene


def read(path):
    with rasterio.open(path) as file:
        return file.read()


def scored(real, method):
    """For each case: RMSE over that of scikit-learn's GP and of the best peer, and coverage."""
    for case, peers in json.loads((real / "cases/peers.json").read_text()).items():
        mask = real / "cases" / f"{case}.tif"
        truth, cloud = read(next(mask.parent.glob("truth_*.tif"))), read(mask)[0] != 0
        references = [read(path) for path in sorted(mask.parent.glob("references/*.tif"))]
        mean, deviation = fill_arrays(np.where(cloud, np.nan, truth), references, method)
        errors = np.abs(mean - truth)[:, cloud]
        rmse, best = np.sqrt(np.mean(errors**2)), min(peer["rmse"] for peer in peers.values())
        yield rmse / peers["paper GP, 1%"]["rmse"], rmse / best, np.mean(errors <= 1.96 * deviation[:, cloud])


def test_the_papers_method_is_close_to_an_independent_gaussian_process(real):
    assert np.exp(np.log([ratio for ratio, *_ in scored(real, "paper")]).mean()) <= 1.1


def test_the_default_beats_the_paper_and_every_peer_with_honest_intervals(real):
    to_paper, to_best, coverage = np.transpose(list(scored(real, "local")))
    assert np.exp(np.log(to_paper).mean()) <= 0.65
    assert np.exp(np.log(to_best).mean()) <= 0.78
    assert 0.93 <= coverage.mean() <= 0.97


@pytest.mark.parametrize(
    ("folder", "count", "scale", "offset"),
    [
        ("series/small-fields", 28, 1, 0),
        ("series/croatia", 3, 1e-4, 0),
        ("series/exeter", 5, 1e-4, -1000),
        ("series/exeter-hls", 4, 1e-4, 0),
        ("formats/mismatched_grids", 5, 1e-4, -1000),
        ("formats/per_band_jp2_named_tif", 1, 1e-4, 0),
        ("formats/safe_partial", 1, 1e-4, -1000),
    ],
)
def test_every_scene_loads_with_its_date_mask_and_offset(real, folder, count, scale, offset):
    with open_container(real / folder) as container:
        products = find_products(container.files, container.name)
        assert len(products) == count
        for product in products:
            with open_product(container, product, Scene(container.path)) as reader:
                assert (reader.calibration.scale, reader.calibration.offset) == (scale, offset), reader.name
                assert reader.day and reader.grid.crs and 0 <= cloud_share(reader) <= 1


@pytest.mark.parametrize(
    ("pattern", "offset"),
    [
        ("metadata/*_N0301_*/*.xml", 0),
        ("metadata/*_N0214_*/*.xml", 0),
        ("metadata/*_N0400_*/*.xml", -1000),
        ("metadata/*_N0509_*/*.xml", -1000),
        ("stac/*.json", 0),
    ],
)
def test_lone_metadata(real, pattern, offset):
    found = [read_metadata(path).calibration for path in (real / "formats").glob(pattern)]
    assert {(one.scale, one.offset) for one in found} == {(1e-4, offset)}


def test_band_files_equal_the_stack_made_of_them_even_when_zipped(real, tmp_path):
    archive = shutil.make_archive(tmp_path / "download", "zip", real / "formats/per_band_jp2_named_tif")
    with (
        open_scene(Scene(archive)) as bands,
        open_scene(Scene(real / "series/croatia/2023-08-13.tif")) as stack,
    ):
        assert bands.grid.matches(stack.grid)
        np.testing.assert_array_equal(
            bands.bands.stored(bands.grid.whole), stack.bands.stored(stack.grid.whole)
        )

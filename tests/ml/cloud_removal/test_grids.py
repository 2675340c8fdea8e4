import numpy as np
import pytest
from rasterio import Affine, warp

from ml.cloud_removal.scenes import Scene, open_scene

RAMP = np.tile(np.arange(100, 1700, 100, dtype=np.uint16), (16, 1))


def warped(reference, target):
    with open_scene(reference) as source, open_scene(Scene(target)) as like:
        return source.on(like).read(like.grid.whole)[0]


def test_a_half_pixel_shift_is_noticed_though_the_shapes_agree(write):
    values = warped(Scene(write("b.tif", RAMP, shift=10)), write("a.tif", RAMP))
    np.testing.assert_allclose(values[:, 1:], RAMP[:, 1:] - 50)


@pytest.mark.parametrize("hidden", [0, 9000], ids=["untagged nodata", "cloud"])
def test_nodata_and_cloud_do_not_bleed_into_their_neighbours(write, hidden):
    values = np.full((16, 16), 500, np.uint16)
    values[:, 6:10] = hidden
    reference = Scene(write("b.tif", values, shift=7), write("mask.tif", values == 9000, shift=7))
    result = warped(reference, write("a.tif", RAMP))
    assert np.isnan(result).sum() == 4 * 16
    np.testing.assert_allclose(result[np.isfinite(result)], 500)


def test_another_coordinate_system(write):
    transform = Affine(0.0002, 0, 14.999, 0, -0.0002, 45.155)
    longitudes, latitudes = np.meshgrid(14.9991 + 0.0002 * np.arange(40), 45.1549 - 0.0002 * np.arange(40))
    eastings = warp.transform("EPSG:4326", "EPSG:32633", longitudes.ravel(), latitudes.ravel())[0]
    reference = write("b.tif", np.reshape(eastings, (40, 40)) - 500_000, crs="EPSG:4326", transform=transform)
    values = warped(Scene(reference), write("a.tif", RAMP))
    np.testing.assert_allclose(
        values, np.tile(10 + 20 * np.arange(16), (16, 1)), atol=2
    )  # a tenth of a pixel


def test_a_much_finer_reference_is_warped_in_pieces_without_joins(write):
    eastings = np.tile(np.arange(3200, dtype=np.float32) + 0.5, (40, 1))
    values = warped(Scene(write("b.tif", eastings, pixel=1)), write("a.tif", np.ones((2, 160), np.uint16)))
    np.testing.assert_allclose(values[0, 1:-1], 10 + 20 * np.arange(1, 159), atol=0.01)

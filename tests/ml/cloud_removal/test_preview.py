import numpy as np
import pytest
from rasterio.windows import Window

from ml.cloud_removal import preview
from ml.cloud_removal.calibration import Calibration
from ml.cloud_removal.terms import VIEWS
from ml.errors import InputError

USUAL = Calibration(1e-4, 0)
GROUND = np.random.default_rng(0).integers(200, 1200, (4, 40, 60)).astype(np.uint16)


def picture(path, side, calibration=USUAL, **options):
    return preview.picture(path, calibration, side, **options)


@pytest.mark.parametrize(
    ("count", "descriptions", "red"),
    [
        (4, ("B08", "B04", "B03", "B02"), 1),
        (4, ("red edge", "Blue", "Green", "Red"), 3),
        (4, None, 2),
        (3, None, 0),
        (12, None, 3),
    ],
)
def test_the_red_band_is_found(write, count, descriptions, red):
    values = np.full((count, 4, 4), 100, np.uint16)
    values[red] = 900
    assert picture(write("a.tif", values, descriptions=descriptions), 4).getpixel((0, 0)) == (
        255,
        30,
        30,
        255,
    )


def test_nodata_is_transparent(write):
    values = GROUND.copy()
    values[:, :, :20] = 0
    image = picture(write("a.tif", values), 30)
    assert (image.mode, image.size) == ("RGBA", (30, 20))
    np.testing.assert_array_equal(np.array(image)[..., 3], np.tile([0] * 10 + [255] * 20, (20, 1)))


@pytest.mark.parametrize(("scale", "offset"), [(1e-4, 0), (1e-4, -1000), (1.0, 0)])
def test_cloud_does_not_darken_the_ground(write, scale, offset):
    cloudy = GROUND.copy()
    cloudy[:, 8:] = 8000
    clear, covered = (
        np.array(picture(write(name, values * 1e-4 / scale - offset), 60, Calibration(scale, offset)), int)
        for name, values in (("a.tif", GROUND), ("b.tif", cloudy))
    )
    assert np.abs(clear[:8] - covered[:8]).mean() < 3


@pytest.mark.parametrize("view", VIEWS)
def test_a_window_is_that_part_of_the_whole_picture(write, view):
    path = write("a.tif", GROUND)
    whole, part = (
        picture(path, 60, view=view, window=window).convert("RGBA") for window in (None, Window(10, 5, 20, 8))
    )
    np.testing.assert_array_equal(np.array(part), np.array(whole)[5:13, 10:30])


def test_ndvi_is_made_from_reflectance_and_needs_infrared(write):
    # With the offset, NDVI is 0.6: one of the ramp's own colours.
    values = np.array([1500, 3000], np.uint16).reshape(2, 1, 1)
    image = picture(
        write("a.tif", values, descriptions=("red", "nir")), 1, Calibration(1e-4, -1000), view="ndvi"
    )
    np.testing.assert_allclose(image.convert("RGB").getpixel((0, 0)), list(bytes.fromhex("80cdc1")), atol=2)
    with pytest.raises(InputError, match="near infrared"):
        picture(write("b.tif", GROUND[:3]), 60, view="ndvi")


def test_two_files_share_a_stretch(write):
    brighter = GROUND.copy()
    brighter[:, 20:] += 900
    first, second = write("a.tif", GROUND), write("b.tif", brighter)
    top = np.array(picture(first, 60))[:20]
    assert np.array_equal(np.array(picture(second, 60, stretch_like=first))[:20], top)
    assert not np.array_equal(np.array(picture(second, 60))[:20], top)


def test_an_empty_file_is_transparent(write):
    assert not np.array(picture(write("a.tif", GROUND * 0), 60)).any()


def test_uncertainty_is_shown_in_reflectance_and_only_where_filled(site, fill):
    result = fill(site.target, [site.reference])
    shown = preview.deviations(result.out / "uncertainty.tif", Calibration(1e-4, -1000), 1, 32)
    np.testing.assert_allclose(shown, np.where(site.cloud, result.uncertainty[1] / 10_000, np.nan), rtol=1e-6)

import numpy as np
import pytest

from ml.cloud_removal.preview import band_values, picture
from ml.errors import InputError

GROUND = np.random.default_rng(0).integers(200, 1200, (4, 40, 60)).astype(np.uint16)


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
    assert picture(write("a.tif", values, descriptions=descriptions), 4).getpixel((0, 0)) == (255, 0, 0, 255)


def test_nodata_is_transparent_and_lines_up_with_band_values(write):
    values = GROUND.copy()
    values[:, :, :20] = 0
    values[3, :, 20:] = 777
    path = write("a.tif", values)
    image, band = picture(path, 30), band_values(path, 3, 30)
    assert (image.mode, image.size, band.dtype) == ("RGBA", (30, 20), np.float32)
    np.testing.assert_array_equal(band, np.tile([np.nan] * 10 + [777] * 20, (20, 1)))
    np.testing.assert_array_equal(np.array(image)[..., 3], np.isfinite(band) * 255)


@pytest.mark.parametrize("convert", [lambda dn: dn, lambda dn: dn + 1000, lambda dn: dn / 10_000])
def test_cloud_does_not_darken_the_ground(write, convert):
    cloudy = GROUND.copy()
    cloudy[:, 8:] = 8000
    clear, covered = (
        np.array(picture(write("a.tif", convert(values)), 60), int) for values in (GROUND, cloudy)
    )
    assert np.abs(clear[:8] - covered[:8]).mean() < 3


def test_two_files_share_a_stretch(write):
    brighter = GROUND.copy()
    brighter[:, 20:] += 900
    first, second = write("a.tif", GROUND), write("b.tif", brighter)
    top = np.array(picture(first, 60))[:20]
    assert np.array_equal(np.array(picture(second, 60, stretch_like=first))[:20], top)
    assert not np.array_equal(np.array(picture(second, 60))[:20], top)


def test_an_empty_file_is_transparent(write):
    assert not np.array(picture(write("a.tif", GROUND * 0), 60)).any()


def test_zeros_in_the_results_are_not_nodata(site, fill):
    out = fill(site.target, [site.reference]).out
    np.testing.assert_array_equal(band_values(out / "status.tif", 0, 32), site.cloud)
    np.testing.assert_array_equal(band_values(out / "uncertainty.tif", 1, 32) == 0, ~site.cloud)
    with pytest.raises(InputError, match="no band 2"):
        band_values(out / "status.tif", 1, 32)

import subprocess
import sys

import numpy as np
import pytest
import rasterio
from rasterio.shutil import copy
from rasterio.windows import Window

from ml.cloud_removal.copies import cloud_share
from ml.cloud_removal.scenes import Scene, open_scene
from ml.errors import InputError

ONES = np.ones((2, 16, 16), np.uint16)


def masked(scene):
    with open_scene(scene) as reader:
        return reader.masked(reader.grid.whole)


def read_all(scene):
    with open_scene(scene) as reader:
        return reader.grid.shape, reader.band_names, cloud_share(reader)


def dot(background, value, dtype=np.uint8):
    values = np.full((16, 16), background, dtype)
    values[8, 8] = value
    return values


def test_size_bands_and_cloud(site):
    assert read_all(site.target) == ((32, 32), ("B04", "B08"), 144 / 1024)
    assert read_all(site.reference) == ((32, 32), ("Band 1", "Band 2"), None)


def test_the_modules_for_pages_do_not_import_torch():
    code = "import sys; from ml.cloud_removal import methods, preview, scenes; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("name", ["mask.tif", "muscle_shoals.tif"])
def test_a_plain_mask_is_used_as_given_despite_its_nodata_tag(write, name):
    scene = Scene(write("a.tif", ONES), write(name, dot(0, 4), nodata=0))
    assert np.argwhere(masked(scene)).tolist() == [[8, 8]]


# 29 pixel centres lie within 60 m, or three pixels, of a pixel's centre.
@pytest.mark.parametrize(
    ("value", "count"),
    [
        *[(n, 29) for n in (3, 8, 9, 10)],
        *[(n, 0) for n in (2, 4, 5, 6, 7, 11)],
        *[(n, 1) for n in (0, 1, 12)],
    ],
)
def test_scl_classes(write, value, count):
    assert masked(Scene(write("a.tif", ONES), write("T33_SCL_20m.tif", dot(4, value)))).sum() == count


@pytest.mark.parametrize(
    ("value", "count"), [(66, 29), (68, 29), (72, 29), (96, 0), (192, 0), (255, 1), (-9999, 1)]
)
def test_fmask_bits(write, value, count):
    mask = write("mask.tif", dot(64, value, np.int16), descriptions=("Fmask",), nodata=-9999)
    assert masked(Scene(write("a.tif", ONES), mask)).sum() == count


def test_the_buffer_crosses_the_edge_of_a_window(write):
    with open_scene(Scene(write("a.tif", ONES), write("SCL.tif", dot(4, 9)))) as reader:
        assert np.argwhere(reader.masked(Window(11, 0, 5, 16))).tolist() == [[8, 0]]


def test_a_coarser_mask_is_enlarged_without_blending(write):
    scene = Scene(write("a.tif", np.ones((32, 32), np.uint16), pixel=10), write("mask.tif", dot(0, 1)))
    assert np.argwhere(masked(scene)).tolist() == [[16, 16], [16, 17], [17, 16], [17, 17]]


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_mask_without_georeferencing_must_have_the_scenes_size(write):
    mask = write("mask.tif", dot(0, 1), crs=None, transform=None)
    assert read_all(Scene(write("a.tif", ONES), mask))[2] == 1 / 256
    with pytest.raises(InputError, match="cannot be aligned"):
        read_all(Scene(write("b.tif", ONES[:, :8]), mask))


@pytest.mark.parametrize("shift", [100, 100_000])
def test_a_mask_of_the_right_size_in_the_wrong_place_is_refused(write, shift):
    with pytest.raises(InputError, match=r"mask\.tif does not cover a\.tif"):
        read_all(Scene(write("a.tif", ONES), write("mask.tif", dot(0, 1), shift=shift)))


def test_a_scene_and_a_mask_are_not_mistaken_for_each_other(write):
    scene, mask = write("a.tif", ONES), write("b.tif", dot(4, 9), descriptions=("SCL",))
    with pytest.raises(InputError, match=r"a\.tif has 2 bands, so it is not a mask"):
        read_all(Scene(scene, scene))
    with pytest.raises(InputError, match=r"b\.tif is a mask"):
        read_all(Scene(mask))


@pytest.mark.parametrize(
    ("pixels", "dtype", "nodata", "missing"),
    [
        ([[0, 0, 5], [0, 5, 5]], "uint16", None, [True, False, False]),
        ([[0, -9, 5], [0, 5, 5]], "int16", -9, [False, True, False]),
        ([[0, np.nan, np.inf], [0, 5, 5]], "float32", None, [True, True, True]),
    ],
)
def test_nodata(write, pixels, dtype, nodata, missing):
    with open_scene(Scene(write("a.tif", np.array(pixels, dtype)[:, None], nodata=nodata))) as reader:
        assert np.isnan(reader.bands.values(reader.grid.whole))[:, 0].tolist() == [missing, missing]


@pytest.mark.parametrize(
    ("values", "reason"), [(ONES * 0, "only nodata"), (ONES.astype(np.complex64), "holds complex64")]
)
def test_unsuitable_files_are_refused(write, values, reason):
    with pytest.raises(InputError, match=rf"a\.tif .*{reason}"):
        read_all(Scene(write("a.tif", values)))


def test_missing_and_truncated_files_are_refused(write, tmp_path):
    with pytest.raises(InputError, match=r"a\.tif is not a file"):
        read_all(Scene(tmp_path / "a.tif"))
    path = write("a.tif", np.ones((200, 200), np.uint16))
    path.write_bytes(path.read_bytes()[:40_000])
    with pytest.raises(InputError, match=r"a\.tif is truncated"):
        read_all(Scene(path))


def test_jpeg_2000_is_read(write):
    assert read_all(Scene(write("a.jp2", ONES, driver="JP2OpenJPEG")))[0] == (16, 16)


def test_a_file_cannot_point_at_another(write, tmp_path):
    other = write("other.tif", ONES)
    copy(other, tmp_path / "virtual.tif", driver="VRT")
    with pytest.raises(InputError, match=r"virtual\.tif cannot be read as GeoTIFF"):
        read_all(Scene(tmp_path / "virtual.tif"))
    with rasterio.open(write("a.tif", ONES), "r+") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(other))
    with pytest.raises(InputError, match="refers to another file"):
        read_all(Scene(tmp_path / "a.tif"))


def test_side_cars_are_ignored(write, tmp_path):
    path = write("a.tif", ONES)
    band = '<PAMRasterBand band="1"><Description>planted</Description></PAMRasterBand>'
    (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    write("a.tif.ovr", ONES[:, :8, :8])
    with rasterio.open(path) as file:
        assert (file.descriptions[0], file.overviews(1)) == ("planted", [2])
    with open_scene(Scene(path)) as reader:
        assert (reader.band_names[0], reader.bands.raster.dataset.overviews(1)) == ("Band 1", [])


def test_band_names_in_another_encoding_are_refused(write):
    path = write("a.tif", ONES, descriptions=("grXn", "rot"))
    path.write_bytes(path.read_bytes().replace(b"grXn", "grün".encode("latin-1")))
    with pytest.raises(InputError, match="not UTF-8"):
        read_all(Scene(path))

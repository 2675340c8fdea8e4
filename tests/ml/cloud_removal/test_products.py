"""Folders and zips, as providers lay them out."""

import json
import shutil
import zipfile
from datetime import date
from pathlib import PurePath

import numpy as np
import pytest
import rasterio

from ml.cloud_removal.calibration import Calibration
from ml.cloud_removal.products.archives import open_container
from ml.cloud_removal.products.finding import find_products
from ml.cloud_removal.scenes import Scene, open_scene
from ml.errors import InputError

SAFE = "S2A_MSIL2A_20240610T100031_N0510_R122_T33TWM_20240610T140000.SAFE"
PRODUCT_XML = """<n1:Level-2A_User_Product xmlns:n1="urn:test"><PRODUCT_START_TIME>2024-06-10T10:00:31Z
</PRODUCT_START_TIME><PROCESSING_BASELINE>05.10</PROCESSING_BASELINE><BOA_QUANTIFICATION_VALUE>10000
</BOA_QUANTIFICATION_VALUE><BOA_ADD_OFFSET band_id="0">-1000</BOA_ADD_OFFSET></n1:Level-2A_User_Product>"""
EXACT_JP2 = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}


@pytest.fixture
def safe(tmp_path, write, site):
    """B04 at 10 m and 20 m, B08 at 10 m, and B05 and SCL at 20 m, of which B05 lacks its first columns."""
    classes, red_edge = (
        np.where(site.cloud[::2, ::2], 1, 4).astype(np.uint8),
        np.full((16, 16), 1500, np.uint16),
    )
    red_edge[:, :2] = 0
    layers = {
        "B04_10": site.cloudy[0],
        "B08_10": site.cloudy[1],
        "B04_20": red_edge,
        "B05_20": red_edge,
        "SCL_20": classes,
    }
    for name, values in (layers | {"B01_20": red_edge, "AOT_20": red_edge, "TCI_20": classes}).items():
        write(
            f"{SAFE}/GRANULE/L2A/IMG_DATA/R{name[-2:]}m/T33TWM_20240610T100031_{name}m.jp2",
            values,
            int(name[-2:]),
            **EXACT_JP2,
        )
    write(f"{SAFE}/GRANULE/L2A/QI_DATA/MSK_QUALIT_B04.jp2", classes, **EXACT_JP2)
    (tmp_path / SAFE / "MTD_MSIL2A.xml").write_text(PRODUCT_XML)
    return tmp_path / SAFE


def found(*names):
    products = find_products(map(PurePath, names), "top")
    return {one.name: " ".join(sorted(one.layers)) for one in products}


@pytest.mark.parametrize(
    ("pattern", "layers", "scene"),
    [
        ("{}.tif", "B04 B08 SCL", "top"),
        ("item/{}.TIF", "red nir scl", "item"),
        ("R10m/T06_20190629T212529_{}_10m.tif", "B04 B08 SCL", "T06_20190629T212529"),
        ("HLS.S30.T30UVB.2021164T110619.v2.0.{}.tif", "B04 B08 Fmask", "HLS.S30.T30UVB.2021164T110619.v2.0"),
        ("MSI_20LKP_{}_2020-06-20.tif", "B04 B08 SCL", "MSI_20LKP_2020-06-20"),
        ("2023-10-12_L2A_{}_(Raw).tiff", "B04 B08 mask", "2023-10-12_L2A"),
        ("S2A_20151203_V1-1_{}.tif", "FRE_B4 FRE_B8 SRE_B4 CLM_R1 CLM_R2", "S2A_20151203_V1-1"),
    ],
)
def test_providers_names_for_bands(pattern, layers, scene):
    clutter = "__MACOSX/B02.tif", "._B03.tif", "Thumbs.db", "thumbnail.jpg", "notes.txt"
    assert found(*map(pattern.format, layers.split()), *clutter[: 3 if "/" in pattern else 5]) == {
        scene: "B04 B08 mask"
    }


@pytest.mark.parametrize(
    ("names", "scenes"),
    [
        (
            "red.tif nir.tif cloud_mask.tif aot.tif CLD_20m.tif cloud.tif x_True_color.tiff",
            {"top": "B04 B08 mask"},
        ),
        ("B04_2024-06-02.tif B08_2024-06-02.tif SCL_2024-06-02.tif", {"2024-06-02": "B04 B08 mask"}),
        (
            "a.tif a_cloud_mask.tif b_cloud.tif b_cloud_mask.tif",
            dict.fromkeys(["a", "b_cloud"], "all bands mask"),
        ),
        (
            "20240602/image.tif 20240816/image_SCL.tif",
            {"20240602 image": "all bands", "20240816 image": "mask"},
        ),
        ("20240602/bands/B04.tif 20240602/bands/B08.tif", {"20240602 bands": "B04 B08"}),
        ("sub/SAT_2024-06-17.tif sub/photo.png", {"SAT_2024-06-17": "all bands"}),
    ],
)
def test_peoples_own_layouts(names, scenes):
    assert found(*names.split()) == scenes


def test_a_tag_of_the_scale_alone_does_not_hide_the_offset(write):
    path = write(SAFE.replace(".SAFE", ".tif"), np.full((2, 4, 4), 1200, np.uint16))
    with rasterio.open(path, "r+") as file:
        file.scales = (1e-4, 1e-4)
    with open_scene(Scene(path)) as reader:
        assert reader.calibration.offset == -1000


def test_a_stack_is_not_taken_for_a_band_or_a_mask():
    stacks = ["plot_B2_2024-06-10", "x_B02_B03_B04", "SAT_2024", "site_SCL_masked", "deep_blue"]
    products = found(
        *(f"{name}.tif" for name in stacks), "plot_B2_2024-06-10_mask.tif", "a_BOA_10.tif", "a_SCL_10.tif"
    )
    assert products == dict.fromkeys(stacks, "all bands") | dict.fromkeys([stacks[0], "a"], "all bands mask")


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_safe_product_is_filled_at_its_finest_grid(safe, site, write, fill, is_zipped):
    path = shutil.make_archive(safe.with_suffix(""), "zip", safe.parent, safe.name) if is_zipped else safe
    result = fill(Scene(path), [Scene(write("earlier.tif", site.earlier, pixel=10))])
    gaps = site.cloud | (np.arange(32) < 4)
    assert result.summary.band_names == ("B04", "B05", "B08")
    assert result.summary.calibration == Calibration(1e-4, -1000, "product metadata, baseline 05.10")
    np.testing.assert_array_equal(result.status, gaps)
    np.testing.assert_array_equal(result.filled[::2, ~gaps], site.truth[:, ~gaps])
    assert np.abs(result.filled[::2] - site.truth.astype(float)).max() < 30
    assert (result.filled[1] == 1500).all(), "No zero has bled into the enlarged band"
    with rasterio.open(result.out / "filled.tif") as file:
        assert (file.scales[0], file.offsets[0], file.nodata) == (1e-4, -0.1, 0)


def test_bands_can_be_chosen(safe):
    with open_scene(Scene(safe, bands=["b5", "B01"])) as reader:
        assert (reader.band_names, reader.grid.shape, reader.day) == (
            ("B01", "B05"),
            (16, 16),
            date(2024, 6, 10),
        )
    with (
        pytest.raises(InputError, match=r"no band B12\. It has B01, B04"),
        open_scene(Scene(safe, bands=["B12"])),
    ):
        pass


@pytest.mark.parametrize(
    ("properties", "darkest", "offset", "source"),
    [
        (
            {"s2:processing_baseline": "05.00", "datetime": "2019-01-01T10:00:00Z"},
            1050,
            -1000,
            "baseline 05.00",
        ),
        ({"s2:processing_baseline": "03.01", "datetime": "2022-01-22T10:00:00Z"}, 1050, 0, "baseline 03.01"),
        ({"s2:processing_baseline": "05.00"}, 150, 0, "dark pixels, against"),
        (
            {"s2:processing_baseline": "05.00", "earthsearch:boa_offset_applied": True},
            1050,
            0,
            "already removed",
        ),
        ({}, 1050, -1000, "guessed"),
        ({}, 150, 0, "guessed"),
    ],
)
def test_the_offset_comes_from_the_item_and_is_checked_against_dark_pixels(
    write, tmp_path, properties, darkest, offset, source
):
    for band in ("B04", "B08"):
        write(f"item/{band}.tif", np.arange(darkest, darkest + 256, dtype=np.uint16).reshape(16, 16))
    item = json.dumps({"stac_version": "1.0.0", "properties": properties})
    (tmp_path / "item/item.json").write_text(item, encoding="utf-8-sig")
    (tmp_path / "item/notes.json").write_text("{}\n{}")
    with open_scene(Scene(tmp_path / "item")) as reader:
        assert reader.calibration.offset == offset and source in reader.calibration.source
    with open_scene(Scene(tmp_path / "item", calibration=Calibration(2e-4, 5))) as reader:
        assert reader.calibration.reflectance(np.array(995)) == pytest.approx(0.2)


@pytest.mark.parametrize("method", ["DEFLATED", "BZIP2", "LZMA", "ZSTANDARD"])
def test_damage_inside_a_zip_is_named_however_it_is_packed(method, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", getattr(zipfile, f"ZIP_{method}")) as archive:
        archive.writestr("a.tif", bytes(range(256)) * 40)
    packed = path.read_bytes()
    path.write_bytes(packed[:45] + b"\xff" * 20 + packed[65:])
    with open_container(path) as container, pytest.raises(InputError, match="damaged"):
        container.fetch(*container.files)


def test_a_zip_that_lacks_its_middle_is_named_as_damaged(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.tif", bytes(5000))
    path.write_bytes(path.read_bytes()[:1000] + path.read_bytes()[1500:])
    with open_container(path) as container, pytest.raises(InputError, match="damaged"):
        container.fetch(*container.files)


def test_a_path_in_a_forbidden_folder_is_not_called_missing(tmp_path, monkeypatch):
    def forbidden(path):
        raise PermissionError(13, "Permission denied")

    # Root may read anything, so a real folder would not do.
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.stat", forbidden)
        with (
            pytest.raises(InputError, match=r"a\.zip: Permission denied"),
            open_container(tmp_path / "a.zip"),
        ):
            pass


def test_a_zip_cannot_write_outside_its_folder(write, tmp_path):
    band = write("band.tif", np.ones((4, 4), np.uint16))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("B04.tif", "B08.tif"):
            archive.writestr(zipfile.ZipInfo(f"{tmp_path}/out/{name}"), band.read_bytes())
            archive.writestr(zipfile.ZipInfo(f"../../{name}"), band.read_bytes())
    with open_scene(Scene(tmp_path / "a.zip")) as reader:
        assert reader.band_names == ("B04", "B08")
    assert not (tmp_path / "out").exists()


def test_what_cannot_be_read_says_what_to_do(safe, write, tmp_path):
    ones = np.ones((4, 4), np.uint16)
    for name in ("two/a.tif", "two/b.tif", "twice/B04.tif", "twice/red.tif", "mixed/B04.tif"):
        write(name, ones)
    write("mixed/B08.tif", ones.astype(np.float32))
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    (safe / "MTD_MSIL2A.xml").write_text(PRODUCT_XML[:200])
    for name, message in {
        "two": "2 scenes.*Give one",
        "twice": "same layer.*Keep one",
        "mixed": "differ in their type",
        "empty": "holds no bands",
        "cut.zip": "Download it again",
        SAFE: "MTD_MSIL2A.xml is damaged",
    }.items():
        with pytest.raises(InputError, match=message), open_scene(Scene(tmp_path / name)):
            pass

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import rasterio

from ml.cloud_removal.methods import METHODS
from ml.cloud_removal.outputs import Status
from ml.cloud_removal.paper.sampling import draw_samples
from ml.cloud_removal.pipeline import remove_clouds
from ml.cloud_removal.rasters import to_stored
from ml.cloud_removal.scenes import Scene
from ml.cloud_removal.stack import open_stack
from ml.errors import InputError

each_method = pytest.mark.parametrize("method", METHODS)


def rmse(result, truth):
    """Over the filled pixels. The site's noise is 5."""
    return np.sqrt(np.mean((result.filled.astype(float) - truth)[:, result.status == Status.FILLED] ** 2))


def columns(start, stop):
    selected = np.zeros((32, 32), bool)
    selected[:, start:stop] = True
    return selected


def cloudy_reference(write, name, values, cloud):
    return Scene(write(f"{name}.tif", np.where(cloud, 9000, values)), write(f"{name}_mask.tif", cloud))


# The default widens its intervals when one cloud is large beside the clear ground, as here.
@pytest.mark.parametrize(("method", "learnt_from", "deviation"), [("local", 880, 6), ("paper", 100, 5)])
def test_cloud_is_filled_and_clear_pixels_are_kept(site, fill, method, learnt_from, deviation):
    result = fill(site.target, [site.reference], method=method)
    assert rmse(result, site.truth) < 6
    np.testing.assert_array_equal(result.status, site.cloud)
    np.testing.assert_array_equal(result.filled[:, ~site.cloud], site.truth[:, ~site.cloud])
    np.testing.assert_array_equal(result.uncertainty[:, ~site.cloud], 0)
    assert result.uncertainty[:, site.cloud].mean() == pytest.approx(deviation, abs=1)
    summary = json.loads(json.dumps(asdict(result.summary)))
    assert summary.pop("device") in ("cpu", "cuda")
    check, calibration = summary.pop("check"), summary.pop("calibration")
    assert check["rmse"] == pytest.approx(5 * calibration["scale"], rel=0.2)
    assert 0.9 < check["coverage95"] < 1 and 0.999 < check["ssim"] < 1
    assert [band["name"] for band in check["bands"]] == ["B04", "B08"]
    assert summary == {
        "clear_pixels": 880,
        "filled_pixels": 144,
        "unfillable_pixels": 0,
        "training_pixels": learnt_from,
        "band_names": ["B04", "B08"],
    }


def test_results_have_the_targets_grid_and_labels(site, fill):
    with rasterio.open(site.target.path, "r+") as target:
        target.scales, target.offsets = (1e-4, 2e-4), (-0.1, -0.1)
        grid = target.crs, target.transform, target.shape
    out = fill(site.target, [site.reference]).out
    assert sorted(path.name for path in out.iterdir()) == ["filled.tif", "status.tif", "uncertainty.tif"]
    for name, dtype, offset in [("filled", "uint16", -0.1), ("uncertainty", "float32", 0)]:
        with rasterio.open(out / f"{name}.tif") as file:
            assert (file.crs, file.transform, file.shape) == grid
            assert (file.descriptions, file.scales) == (("B04", "B08"), (1e-4, 2e-4))
            assert (file.dtypes[0], file.offsets[0]) == (dtype, offset)
            assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"


def test_float64_clear_pixels_are_exact(site, write, fill):
    values = site.cloudy / 9999
    result = fill(replace(site.target, path=write("wide.tif", values)), [site.reference])
    np.testing.assert_array_equal(result.filled[:, ~site.cloud], values[:, ~site.cloud])


@each_method
def test_the_seed_decides_the_result(site, fill, method):
    first, again, other = (
        fill(site.target, [site.reference], method=method, seed=seed).uncertainty for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@each_method
def test_each_pixel_uses_the_references_that_are_clear_there(site, write, fill, method):
    references = [
        cloudy_reference(write, "a", site.earlier, columns(0, 14)),
        cloudy_reference(write, "b", site.earlier + 300, columns(12, 32)),
        cloudy_reference(write, "overcast", site.earlier, columns(0, 32)),
    ]
    steps = []
    result = fill(site.target, references, method=method, progress=steps.append)
    hole = site.cloud & columns(12, 14)
    assert rmse(result, site.truth) < 6
    np.testing.assert_array_equal(result.status == Status.UNFILLABLE, hole)
    assert (result.summary.filled_pixels, result.summary.unfillable_pixels) == (120, 24)
    assert (result.filled[:, hole] == 0).all()
    assert np.isnan(result.uncertainty[:, hole]).all()
    assert any(step.log.startswith("overcast.tif is left out") for step in steps)


@pytest.mark.parametrize(("dtype", "nodata"), [("uint16", 0), ("float32", np.nan)])
def test_an_untagged_target_gets_a_tag_for_its_unfillable_pixels(site, write, fill, dtype, nodata):
    target = replace(site.target, path=write("untagged.tif", site.cloudy.astype(dtype)))
    result = fill(target, [cloudy_reference(write, "a", site.earlier, site.cloud)])
    with rasterio.open(result.out / "filled.tif") as file:
        np.testing.assert_equal(file.nodata, nodata)
        np.testing.assert_array_equal(file.read_masks(1) == 0, site.cloud)


def test_clear_zeros_are_not_hidden_by_marking_the_unfillable(site, write, fill):
    values = site.cloudy.astype(np.int16)
    values[0, :2] = 0
    target = replace(site.target, path=write("zeros.tif", values))
    result = fill(target, [cloudy_reference(write, "a", site.earlier, site.cloud)])
    with rasterio.open(result.out / "filled.tif") as file:
        np.testing.assert_array_equal(file.read_masks() == 0, [site.cloud] * 2)


def test_a_band_of_flags_is_copied_and_its_zeros_are_not_nodata(site, write, fill):
    values = np.stack([*site.cloudy, site.cloud * 1024]).astype(np.uint16)
    path = write("flagged.tif", values, descriptions=("B4", "B8", "QA60"), nodata=0)
    result = fill(replace(site.target, path=path), [site.reference])
    np.testing.assert_array_equal(result.status, site.cloud)
    np.testing.assert_array_equal(result.filled[2], values[2])


def test_without_a_mask_nodata_is_filled(site, write, fill):
    result = fill(Scene(write("gaps.tif", np.where(site.cloud, 0, site.truth))), [site.reference])
    assert result.summary.filled_pixels == 144
    assert rmse(result, site.truth) < 6


def test_a_clear_target_is_copied(site, write, fill):
    result = fill(replace(site.target, mask=write("none.tif", columns(0, 0))), [site.reference])
    np.testing.assert_array_equal(result.filled, site.cloudy)
    assert (result.summary.filled_pixels, result.summary.training_pixels) == (0, 0)


def test_an_scl_band_is_the_mask_and_is_not_regressed(site, write, fill):
    classes = np.where(site.cloud, 9, 4).astype(np.uint16)
    target = write("stacked.tif", np.stack([*site.cloudy, classes]), descriptions=("B04", "B08", "SCL"))
    result = fill(Scene(target), [site.reference])
    np.testing.assert_array_equal(result.filled[2], classes)
    assert np.abs(result.filled[:2] - site.truth.astype(float)).max() < 30
    assert not result.uncertainty[2].any()


@each_method
def test_a_scene_of_several_windows(write, fill, method):
    earlier = np.tile(np.arange(1, 1101, dtype=np.float32), (1, 10, 1))
    cloud = (earlier[0] > 500) & (earlier[0] <= 530)
    target = Scene(write("a.tif", np.where(cloud, 0, 2 * earlier)), write("mask.tif", cloud))
    references = [Scene(write("b.tif", earlier))]
    np.testing.assert_allclose(fill(target, references, method=method).filled, 2 * earlier, atol=1)
    with open_stack(target, references) as stack:
        (sample,) = draw_samples(map(stack.read, stack.target.grid.tiles()), [0b1], 2000, seed=0)
    np.testing.assert_array_equal(sample.outputs, 2 * sample.inputs)
    shares = np.histogram(sample.inputs, [0, 512.5, 1024.5, 1101])[0] / 2000
    np.testing.assert_allclose(shares, np.array([500, 494, 76]) / 1070, atol=0.03)


@pytest.mark.parametrize(
    ("values", "dtype", "nodata", "stored"),
    [
        ([-40, 0.4, 7.6, 1e6], "uint16", 0, [1, 1, 8, 65535]),
        ([-3, 254.7, 300], "uint8", 255, [0, 254, 254]),
        ([-9999.2, -9998.8, 0], "int16", -9999, [-10000, -9998, 0]),
        ([-1, 0.25], "float32", -1, [-1 + 2**-24, 0.25]),
    ],
)
def test_stored_values_avoid_nodata(values, dtype, nodata, stored):
    assert to_stored(np.array(values, float), dtype, nodata).tolist() == stored


def test_progress_rises_to_one_and_logs_the_hyperparameters(site, fill):
    steps = []
    fill(site.target, [site.reference], method="paper", progress=steps.append)
    fractions = [step.fraction for step in steps]
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert np.diff(fractions).min() > -1e-9
    assert [step.log[:3] for step in steps if "length scale" in step.log] == ["B04", "B08"]


@pytest.mark.parametrize("stage", ["Filling", "Checking", "Joining the windows", "Saving"])
def test_cancelling_leaves_earlier_results_alone(site, fill, tmp_path, stage):
    def cancel(step):
        if step.stage == stage:
            raise KeyboardInterrupt

    out = tmp_path / "out"
    out.mkdir()
    (out / "filled.tif").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        fill(site.target, [site.reference], progress=cancel)
    assert [(path.name, path.read_text()) for path in out.glob("[!.]*")] == [("filled.tif", "earlier")]


def test_an_input_is_never_overwritten(site, write, tmp_path):
    with pytest.raises(InputError, match=r"filled\.tif is an input"):
        remove_clouds(site.target, [Scene(write("filled.tif", site.earlier))], tmp_path)


def test_refusals_say_what_to_do(site, write, tmp_path):
    (tmp_path / "notes.tif").write_text("not a raster")
    request = {"target": site.target, "references": [site.reference], "out": tmp_path / "out"}
    changes = {
        "Give a mask": {"target": Scene(site.target.path)},
        "wholly cloudy.*another date": {
            "target": replace(site.target, mask=write("all.tif", columns(0, 32)))
        },
        "far.tif does not overlap": {"references": [Scene(write("far.tif", site.earlier, shift=9000))]},
        "less cloud": {"references": [cloudy_reference(write, "a", site.earlier, columns(0, 32))]},
        "notes.tif cannot be read": {"references": [Scene(tmp_path / "notes.tif")]},
        "cannot be aligned": {"references": [Scene(write("nowhere.tif", site.earlier, crs=None))]},
        "Give 1 to 32 references": {"references": []},
        "Remove it from the references": {"references": [site.target]},
        "Choose from: local, paper": {"method": "magic"},
        "seed must be": {"seed": -1},
        "Cannot write to": {"out": tmp_path / "notes.tif"},
    }
    for message, change in changes.items():
        with pytest.raises(InputError, match=message):
            remove_clouds(**request | change)
    assert not list(tmp_path.glob("out/*"))


def test_a_yes_or_no_mask_is_plain_whatever_its_name(site, write, fill):
    target = Scene(site.target.path, write("cloud_from_fmask.tif", site.cloud))
    assert np.array_equal(fill(target, [site.reference]).status == 1, site.cloud)


@pytest.mark.parametrize("marker", [0, -9999, -3.4028235e38])
def test_untagged_nodata_in_a_float_reference_fills_nothing(site, write, fill, marker):
    earlier = site.earlier.astype(np.float32)
    earlier[:, :10] = marker
    result = fill(site.target, [Scene(write("gappy.tif", earlier))])
    assert result.summary.unfillable_pixels == site.cloud[:10].sum()

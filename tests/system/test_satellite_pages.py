"""Uploading a folder, filling its dates and exploring a result, with a real browser and workers."""

import subprocess
from datetime import date

import numpy as np
import pytest
import rasterio
from playwright.sync_api import expect

from ml.synthetic.satellite import write_series
from tests.system.server import MANAGE, environment, manage, sign_in, wait_for


def split_into_band_folders(folder):
    """Every date then has files of the same names, which only their folders tell apart."""
    for path in list(folder.glob("*-??.tif")):
        (own := folder / path.stem).mkdir()
        path.with_stem(f"{path.stem}_mask").rename(own / "mask.tif")
        with rasterio.open(path) as stack:
            for name, values in zip(stack.descriptions, stack.read(), strict=True):
                with rasterio.open(own / f"{name}.tif", "w", **stack.profile | {"count": 1}) as band:
                    band.write(values, 1)
        path.unlink()


def test_upload_a_folder_fill_every_date_zoom_and_follow_a_pixel(start, page, tmp_path):
    write_series(tmp_path / "series", date(2024, 6, 30), size=96)
    split_into_band_folders(tmp_path / "series")
    server = start()
    sign_in(page, server)
    page.goto(f"{server.url}/satellite/add/?site=Fields")
    page.get_by_label("A folder", exact=True).set_input_files(tmp_path / "series")
    page.get_by_role("button", name="Add").click()
    expect(page.get_by_role("heading", name="Scenes added: 5")).to_be_visible()
    page.get_by_role("link", name="Open the site").click()
    page.get_by_role("button", name="Fill every date").click()
    page.get_by_role("link", name="Fields, 2024-06-10").filter(has_text="pixels filled").click(
        timeout=120_000
    )
    expect(page.locator("#check tbody tr")).to_have_count(6)
    expect(page.locator("#rasters image")).to_have_count(3)

    def in_view():
        return page.evaluate(
            "document.getElementById('rasters').layout.images.map((one) => [one.x, one.sizex])"
        )

    box = page.locator("#rasters .nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.26, box["y"] + box["height"] * 0.26)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.49, box["y"] + box["height"] * 0.49, steps=5)
    page.mouse.up()
    zoomed = wait_for(lambda: in_view()[0][1] < 96 and in_view())
    np.testing.assert_allclose(zoomed, [[24, 24]] * 3, atol=1)
    expect(page.get_by_label("Column")).to_have_value("")
    with page.expect_request(
        lambda request: "view=ndvi" in request.url and f"left={zoomed[0][0]}&" in request.url
    ):
        page.get_by_role("link", name="NDVI", exact=True).click()
    expect(page.locator("#rasters .colorbar")).to_have_count(2)

    box = page.locator("#rasters .nsewdrag").first.bounding_box()
    page.wait_for_timeout(500)  # Or Plotly would take this and the drag for a double click.
    page.mouse.click(box["x"] + box["width"] * 0.1, box["y"] + box["height"] * 0.9)
    expect(page.locator("#series .point")).to_have_count(5)
    pixel = [int(page.get_by_label(name).input_value()) for name in ("Column", "Row")]
    np.testing.assert_allclose(pixel, [27, 44], atol=1)

    page.mouse.dblclick(box["x"] + 150, box["y"] + 150, delay=20)
    wait_for(lambda: in_view()[0] == [0, 96])
    page.locator("#rasters").press("+")
    page.locator("#rasters").press("ArrowRight")
    wait_for(lambda: in_view()[0] == [36, 48])
    expect(page.get_by_label("Column")).to_have_value(str(pixel[0]))


@pytest.fixture
def strip(tmp_path):
    """The truth of a.tif, which is eight windows long, and twice b.tif."""
    reference = np.random.default_rng(0).uniform(0.1, 0.4, (1, 40, 6000)).astype(np.float32)
    layout = {"crs": "EPSG:32633", "transform": rasterio.Affine.scale(10, -10), "dtype": "float32"}
    target = np.where(np.arange(40)[:, None] // 10 == 1, np.nan, 2 * reference)
    (tmp_path / "strip").mkdir()
    for name, values in (("a.tif", target), ("b.tif", reference)):
        with rasterio.open(tmp_path / "strip" / name, "w", "GTiff", 6000, 40, 1, **layout) as file:
            file.write(values)
    return 2 * reference


def test_a_killed_command_resumes(data, strip, tmp_path):
    command = [
        "remove_clouds",
        tmp_path / "strip/a.tif",
        "--references",
        tmp_path / "strip/b.tif",
        "--out",
        tmp_path / "out",
    ]
    with subprocess.Popen([*MANAGE, *command], env=environment(data)) as first:
        wait_for(lambda: list(tmp_path.glob("out/.unfinished/*/*.npz")))
        first.kill()
    assert not list(tmp_path.glob("out/*.tif"))
    assert "of 8 windows are done" in manage(data, *command).stderr
    with rasterio.open(tmp_path / "out/filled.tif") as file:
        np.testing.assert_allclose(file.read(), strip, atol=0.005)


def test_a_killed_job_resumes(start, data, strip, page, tmp_path):
    manage(data, "import_scenes", tmp_path / "strip", "--site", "Strip")
    server = start()
    sign_in(page, server)
    page.goto(f"{server.url}/satellite/sites/1/?target=1")
    page.get_by_label("Reference").check()
    page.get_by_role("button", name="Remove clouds").click()
    wait_for(lambda: list(data.glob("files/scratch/*/result/.unfinished/*/*.npz")))
    server.children("run_job")[0].kill()
    expect(page.locator("#status")).to_have_text("Succeeded", timeout=120_000)
    expect(page.locator(".log")).to_contain_text("of 8 windows are done")
    with rasterio.open(next(data.glob("files/reconstructions/*/filled.tif"))) as file:
        np.testing.assert_allclose(file.read(), strip, atol=0.005)

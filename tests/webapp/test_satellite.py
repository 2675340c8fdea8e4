import io

import numpy as np
import pytest
import rasterio
from PIL import Image
from plotly.colors import hex_to_rgb
from plotly.graph_objects import Figure

from tests.webapp.helpers import figure, work_off_queue
from webapp.jobs import queue
from webapp.jobs.claim import Claim
from webapp.jobs.models import Job
from webapp.jobs.sweeper import recover
from webapp.satellite import reconstructions
from webapp.satellite.models import Experiment, Reconstruction, Scene
from webapp.satellite.scenes import add_scenes


def read(path):
    with rasterio.open(path) as file:
        return file.read()


def test_references_must_be_other_dates_of_the_same_site(admin, scenes, tmp_path):
    [there] = add_scenes("There", tmp_path / "series/2024-06-10.tif").added
    assert there.mask, "A single file brings the mask beside it"
    for reference, cause in ((scenes[2], "other than the target"), (there, "the target's site")):
        response = admin.post(
            "/api/v1/reconstructions/", {"target": scenes[2].pk, "references": [reference.pk]}
        )
        assert cause in response.json()["detail"]
    assert not Job.objects.exists()


def test_references_are_proposed_by_correlation_and_by_what_they_show(admin, scenes, tmp_path):
    with rasterio.open(tmp_path / "series/2024-06-30.tif", "r+") as file:
        file.write(np.random.default_rng(0).uniform(0.1, 0.3, (5, 48, 48)).astype(np.float32))
    for old, new in {"2024-06-30": "noise", "2024-06-10": "twin", "2024-06-10_mask": "twin_mask"}.items():
        (tmp_path / "more").mkdir(exist_ok=True)
        (tmp_path / f"series/{old}.tif").rename(tmp_path / f"more/{new}.tif")
    noise, twin = add_scenes("Fields", tmp_path / "more").added
    matches = {
        one.pop("scene"): one for one in admin.get(f"/api/v1/scenes/{scenes[2].pk}/references/").json()
    }
    assert matches[twin.pk] == {"correlation": pytest.approx(1), "cover": 0, "is_proposed": False}
    assert matches[noise.pk]["correlation"] < 0.2 < matches[scenes[3].pk]["correlation"]
    assert {pk for pk, one in matches.items() if one["is_proposed"]} == {one.pk for one in scenes} - {
        scenes[2].pk
    }
    assert admin.get(scenes[2].site.get_absolute_url()).text.count(" checked>") == 4


def test_one_action_fills_every_date_once_and_says_what_it_cannot(admin, scenes):
    Scene.objects.filter(pk=scenes[0].pk).update(cloud_share=1)
    address = f"/api/v1/sites/{scenes[0].site_id}/fill/"
    launched = admin.post(address).json()
    assert launched["skipped"] == [{"scene": "2024-05-21", "reason": "wholly cloudy"}]
    assert (
        "wholly cloudy" in admin.post("/api/v1/reconstructions/", {"target": scenes[0].pk}).json()["detail"]
    )
    assert not admin.post(address).json()["jobs"]
    work_off_queue()
    assert not admin.post(address).json()["jobs"]
    assert sorted((one.target_id, one.references.count()) for one in Reconstruction.objects.all()) == [
        (scenes[1].pk, 4),
        (scenes[2].pk, 4),
    ]


def test_a_new_mask_makes_a_result_stale_and_a_new_scale_changes_its_check(reconstruction, admin, tmp_path):
    target, before = reconstruction.target, reconstruction.check_now["rmse"]
    add_scenes("Fields", tmp_path / "series/2024-06-10_mask.tif")
    admin.patch(f"/api/v1/scenes/{target.pk}/", {"scale": 2}, "application/json")
    page = admin.get(reconstruction.get_absolute_url()).text
    assert "mask has changed" in page and f"{2 * before:.4f}" in page
    assert target.pk in [
        job["parameters"]["target"]
        for job in admin.post(f"/api/v1/sites/{target.site_id}/fill/").json()["jobs"]
    ]


def test_a_jobs_windows_outlast_its_worker_but_not_the_job(scenes):
    job = reconstructions.launch(scenes[2], None, user=None)
    claim = Claim.take(job.pk, "dies")
    job.kept.mkdir(parents=True)
    recover(claim.job)
    assert job.kept.exists()
    queue.cancel(job)
    assert not job.kept.exists()


def test_the_viewer_shows_the_downloaded_uncertainty_on_its_colour_bar(reconstruction, viewer):
    drawn = figure(viewer.get(reconstruction.get_absolute_url() + "?band=1&view=ndvi"), "rasters")
    layout, key = Figure(drawn).layout, drawn["data"][2]["marker"]
    assert [layout[f"{xy}axis{n}"].matches for n in "23" for xy in "xy"] == ["x", "y", "x", "y"]
    shown = np.array(
        Image.open(io.BytesIO(viewer.get(layout.meta["sources"][2] + "&left=8&bottom=40").content))
    )
    stored = read(io.BytesIO(viewer.get(reconstruction.file_url("uncertainty.tif")).getvalue()))[1, :40, 8:]
    np.testing.assert_array_equal(shown[..., 3] == 0, stored == 0)
    stops, colours = zip(*key["colorscale"], strict=True)
    on_bar = [
        np.interp(stored[stored > 0] / key["cmax"], stops, one)
        for one in np.transpose(list(map(hex_to_rgb, colours)))
    ]
    np.testing.assert_allclose(shown[stored > 0, :3].T, on_bar, atol=2)
    assert viewer.get(reconstruction.file_url("secret.key")).status_code == 404
    for wrong in ("right=49", "left=9&right=9", "band=5", "layer=x", "top=-1"):
        assert viewer.get(f"/api/v1/reconstructions/{reconstruction.pk}/window/?{wrong}").status_code == 400


def test_a_pixels_ndvi_has_an_interval_only_where_it_was_filled(reconstruction, scenes, viewer):
    row, column = np.argwhere((read(scenes[2].mask_path) & ~read(scenes[1].mask_path))[0])[0]
    address = f"/api/v1/scenes/{scenes[2].pk}/ndvi/"
    points = viewer.get(address, {"column": column, "row": row}).json()
    files = [reconstruction.path("filled.tif") if one == scenes[2] else one.path for one in scenes]
    red, infrared = np.transpose([read(path)[[2, 4], row, column] for path in files])
    np.testing.assert_allclose(
        [one["ndvi"] for one in points], (infrared - red) / (infrared + red), rtol=1e-5
    )
    assert [one["low"] < one["ndvi"] < one["high"] for one in points] == [False, False, True, False, False]
    row, column = np.argwhere(read(scenes[1].mask_path)[0])[0]
    assert "2024-05-31" not in viewer.get(address, {"column": column, "row": row}).text
    assert viewer.get(address, {"column": 48, "row": 0}).status_code == 400


def test_the_experiment_runs_from_the_sites_page(admin, viewer, scenes):
    launch = f"{scenes[0].site.get_absolute_url()}remove-clouds/"
    form = {"target": scenes[3].pk, "references": [scenes[0].pk], "experiment": ""}
    Scene.objects.filter(pk=scenes[4].pk).update(date=None)
    assert "has no date" in admin.post(launch, form | {"references": [scenes[4].pk]}, follow=True).text
    admin.post(launch, form)
    work_off_queue()
    result = Experiment.objects.get()
    page = viewer.get(result.get_absolute_url())
    drawn = {name: Figure(figure(page, name)) for name in ("pictures", "rmse", "ssim", "scatter", "errors")}
    assert list(drawn["rmse"].data[0].y) == [
        row["rmse"][4] for row in result.figures["scores"] if row["method"] == "gp"
    ]
    assert [
        Image.open(io.BytesIO(viewer.get(one.source).getvalue())).size
        for one in drawn["pictures"].layout.images
    ] == [(48, 48)] * 6

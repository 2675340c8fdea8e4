import shutil
from uuid import uuid4

import numpy as np
import pytest
import rasterio
from django.core.files.base import ContentFile

from tests.webapp.helpers import work_off_queue
from webapp.jobs.models import Job
from webapp.satellite.models import Scene, Site

CLOUDY = "2024-06-10"


def upload(client, *files, site="Fields"):
    for file in files:
        file.seek(0)
    return client.post("/api/v1/scenes/", {"site": site, "files": files}).json()


def send_part(client, upload, path, content=b"x"):
    return client.post(
        "/api/v1/scenes/part/", {"upload": upload, "path": path, "file": ContentFile(content, "a")}
    )


def test_a_bad_scene_is_refused_by_name_and_the_rest_goes_in(meteorologist, series):
    stray = ContentFile(series[f"{CLOUDY}_mask.tif"].read(), "2020-01-01_SCL.tif")
    bad = [ContentFile(b"text", name) for name in ("broken.tif", "cut.zip", "photo.png")]
    report = upload(meteorologist, *series.values(), *bad, stray)
    assert [one["path"] for one in report["rejected"]] == [
        "broken.tif",
        "photo.png",
        "cut.zip",
        "2020-01-01_SCL.tif",
    ]
    assert [one["date"] for one in report["added"] if one["cloud_share"] > 0.2] == [CLOUDY]
    assert Scene.objects.count() == 5


def test_a_mask_can_follow_its_scene_but_a_scene_is_never_replaced(meteorologist, series):
    assert upload(meteorologist, series[f"{CLOUDY}.tif"])["added"][0]["cloud_share"] is None
    for name in (f"{CLOUDY}_mask.tif", f"{CLOUDY}.tif"):
        assert upload(meteorologist, series[name])["added"][0]["cloud_share"] > 0.2
    other = ContentFile(series["2024-06-30.tif"].read(), f"{CLOUDY}.tif")
    assert "already has another scene" in upload(meteorologist, other)["rejected"][0]["reason"]


def test_a_zip_keeps_its_exact_values_in_a_file_made_for_zooming(meteorologist, series, tmp_path):
    shutil.make_archive(tmp_path / "all", "zip", tmp_path / "series")
    assert (
        len(upload(meteorologist, ContentFile((tmp_path / "all.zip").read_bytes(), "all.zip"))["added"]) == 5
    )
    with (
        rasterio.open(Scene.objects.get(name=CLOUDY).path) as stored,
        rasterio.open(tmp_path / f"series/{CLOUDY}.tif") as given,
    ):
        np.testing.assert_array_equal(stored.read(), given.read())
        assert (stored.transform, stored.descriptions) == (given.transform, given.descriptions)
        assert stored.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"


def test_loose_bands_sent_twice_are_one_scene_and_a_mask_may_come_before_its_zip(
    meteorologist, series, tmp_path
):
    bands = [ContentFile(series[f"{CLOUDY}_mask.tif"].read(), "B04.tif")]
    bands.append(ContentFile(bands[0].read(), "B08.tif"))
    assert upload(meteorologist, *bands)["added"] == upload(meteorologist, *bands)["added"] != []
    shutil.make_archive(tmp_path / "one", "zip", tmp_path / "series", f"{CLOUDY}.tif")
    report = upload(
        meteorologist,
        series[f"{CLOUDY}_mask.tif"],
        ContentFile((tmp_path / "one.zip").read_bytes(), "one.zip"),
    )
    assert [one["cloud_share"] > 0.2 for one in report["added"]] == [True] and not report["rejected"]


def test_nothing_usable_makes_no_site_and_leaves_no_file(meteorologist, settings):
    upload = uuid4()
    send_part(meteorologist, upload, "folder/a.tif")
    report = meteorologist.post("/satellite/add/", {"site": "Fields", "upload": upload}).url
    work_off_queue()
    assert "Refused a.tif" in meteorologist.get(report).text
    assert not Site.objects.exists()
    assert not [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "path", ["../a.tif", "/a.tif", "a/../../b.tif", "..\\a.tif", "C:\\a.tif", "a" * 300, "."]
)
def test_an_upload_stays_in_its_folder(meteorologist, settings, path):
    assert send_part(meteorologist, uuid4(), path).status_code == 400
    assert not list(settings.MEDIA_ROOT.iterdir())


def test_only_an_admin_reads_a_server_folder(meteorologist, admin, series, tmp_path):
    form = {"site": "Fields", "upload": uuid4(), "path": tmp_path / "series"}
    assert "Choose at least one file" in meteorologist.post("/satellite/add/", form).text
    assert "no folder or file" in admin.post("/satellite/add/", form | {"path": "series"}).text
    assert not Job.objects.exists()
    job = admin.post("/api/v1/sites/import/", form).json()
    work_off_queue()
    assert len(Job.objects.get().result["added"]) == 5 and len(list(form["path"].iterdir())) == 10
    assert meteorologist.get(f"/satellite/imports/{job['id']}/").status_code == 404


def test_date_scale_and_offset_can_be_corrected(meteorologist, scenes):
    address = f"/api/v1/scenes/{scenes[0].pk}/"
    meteorologist.post(f"/satellite/scenes/{scenes[0].pk}/", {"date": "2024-01-02", "scale": 1, "offset": 0})
    assert (
        meteorologist.get(address).json().items()
        >= {"date": "2024-01-02", "calibration_source": "guessed from the pixels"}.items()
    )
    changed = meteorologist.patch(address, {"offset": -0.1}, "application/json").json()
    assert (
        changed.items()
        >= {"date": "2024-01-02", "scale": 1, "offset": -0.1, "calibration_source": "set by hand"}.items()
    )
    assert "above 0" in meteorologist.patch(address, {"scale": 0}, "application/json").json()["detail"]

import base64
import io

import numpy as np
import rasterio
from django.core.files.base import ContentFile
from plotly.graph_objects import Figure

from tests.webapp.helpers import figure
from webapp.jobs.models import Job
from webapp.satellite.models import Scene, Site

CLOUDY = "2024-06-10"


def upload(client, *files, site="Fields"):
    for file in files:
        file.seek(0)
    return client.post("/api/v1/scenes/", {"site": site, "files": files}).json()


def test_a_bad_scene_is_refused_by_name_and_the_rest_goes_in(meteorologist, series):
    stray = ContentFile(series[f"{CLOUDY}_mask.tif"].read(), "2020-01-01_SCL.tif")
    report = upload(meteorologist, *series.values(), ContentFile(b"text", "broken.tif"), stray)
    assert [one["path"] for one in report["rejected"]] == ["broken.tif", "2020-01-01_SCL.tif"]
    assert [one["date"] for one in report["added"] if one["cloud_share"] > 0.2] == [CLOUDY]
    assert Scene.objects.count() == 5


def test_a_mask_can_follow_its_scene_but_a_scene_is_never_replaced(meteorologist, series):
    assert upload(meteorologist, series[f"{CLOUDY}.tif"])["added"][0]["cloud_share"] is None
    assert upload(meteorologist, series[f"{CLOUDY}_mask.tif"])["added"][0]["cloud_share"] > 0.2
    other = ContentFile(series["2024-06-30.tif"].read(), f"{CLOUDY}.tif")
    assert "already has another scene" in upload(meteorologist, other)["rejected"][0]["reason"]


def test_nothing_usable_makes_no_site(meteorologist):
    page = meteorologist.post("/satellite/add/", {"site": "Fields", "scenes": [ContentFile(b"x", "a.tif")]})
    assert "Refused a.tif" in page.text
    assert not Site.objects.exists()


def test_references_must_be_other_dates_of_the_same_site(admin, series):
    [here], [there] = (
        upload(admin, series[f"{CLOUDY}.tif"], site=name)["added"] for name in ("Here", "There")
    )
    for reference, cause in ((here, "other than the target"), (there, "the target's site")):
        response = admin.post(
            "/api/v1/reconstructions/", {"target": here["id"], "references": [reference["id"]]}
        )
        assert cause in response.json()["detail"]
    assert not Job.objects.exists()


def test_the_viewer_links_three_panels_and_shows_the_downloaded_uncertainty(reconstruction, viewer):
    drawn = figure(viewer.get(reconstruction.get_absolute_url() + "?band=1"), "rasters")
    layout = Figure(drawn).layout
    assert [layout[f"{xy}axis{n}"].matches for n in "23" for xy in "xy"] == ["x", "y", "x", "y"]
    shown = np.frombuffer(base64.b64decode(drawn["data"][2]["z"]["bdata"]), "<f4").reshape(48, 48)
    download = viewer.get(reconstruction.file_url("uncertainty.tif"))
    with rasterio.open(io.BytesIO(download.getvalue())) as file:
        np.testing.assert_array_equal(np.nan_to_num(shown), file.read(2))
    assert np.isfinite(shown).sum() == reconstruction.summary["filled_pixels"] > 0
    assert viewer.get(reconstruction.file_url("secret.key")).status_code == 404

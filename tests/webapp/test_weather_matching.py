from django.core.files.base import ContentFile

from tests.pictures import write_pictures
from tests.webapp.helpers import import_log
from webapp.importing.images import Destination, import_folder
from webapp.samples.models import Sample
from webapp.weather.models import Reading, Station

LOG = "time,temperature\n2024-05-01 10:00,10\n2024-05-01 10:20,20\n"


def import_at(folder, *clocks, station="Kashgar"):
    names = [f"20240501_{clock}.jpg" for clock in clocks]
    import_folder(write_pictures(folder, *names), Destination(station, "sky", station, "UTC"))


def temperatures():
    return [sample.weather.get("temperature_c") for sample in Sample.objects.order_by("id")]


def test_each_image_gets_its_own_stations_nearest_reading_within_the_tolerance(tmp_path):
    import_log(LOG)
    import_at(tmp_path / "a", "092959", "093000", "101000", "101001", "105000", "105001")
    import_at(tmp_path / "b", "100000", station="Elsewhere")
    assert temperatures() == [None, 10, 10, 20, 20, None, None]


def test_readings_that_arrive_later_are_matched(tmp_path):
    import_at(tmp_path, "100900")
    assert import_log(LOG).images_with_weather == 1
    import_log("time,temperature\n2024-05-01 10:10,15")
    assert temperatures() == [15]


def test_a_tighter_tolerance_matches_again(tmp_path, meteorologist):
    import_log(LOG)
    import_at(tmp_path, "100400", "100900")
    address = f"/api/v1/stations/{Station.objects.get().pk}/"
    meteorologist.patch(address, {"tolerance_minutes": 5}, "application/json")
    assert temperatures() == [10, None]


def test_logs_merge_by_time_and_a_repeat_changes_nothing():
    import_log(LOG)
    assert (import_log(LOG).added, import_log(LOG).changed) == (0, 0)
    report = import_log("time,temperature,wind\n2024-05-01 10:00,,3\n2024-05-01 10:20,21,")
    assert (report.added, report.changed) == (0, 2)
    stored = Reading.objects.order_by("time_utc").values_list("temperature_c", "wind_speed_ms")
    assert list(stored) == [(10, 3), (21, None)]


def test_a_dry_run_stores_nothing():
    assert import_log(LOG, dry_run=True).read == 2
    assert not Station.objects.exists()


def test_the_page_names_a_refused_log_and_the_api_imports_a_good_one(meteorologist):
    page = meteorologist.post("/data/import/weather/", {"file": ContentFile(LOG, "may.csv"), "station": "A"})
    assert "may.csv: The times state no zone" in page.text
    upload = {"file": ContentFile(LOG, "may.csv"), "station": "A", "timezone": "Asia/Shanghai"}
    assert meteorologist.post("/api/v1/imports/weather/", upload).json()["added"] == 2
    readings = meteorologist.get("/api/v1/readings/?station=A").json()["results"]
    assert [reading["time_utc"] for reading in readings] == ["2024-05-01T02:00:00Z", "2024-05-01T02:20:00Z"]

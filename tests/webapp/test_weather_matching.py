import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command

from ml.errors import InputError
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
    upload = {"file": ContentFile(LOG, "may.csv"), "station": "A"}
    assert "The times state no zone" in meteorologist.post("/data/import/weather/", upload, follow=True).text
    upload = {"file": ContentFile(LOG, "may.csv"), "station": "A", "timezone": "Asia/Shanghai"}
    assert meteorologist.post("/api/v1/imports/weather/", upload).json()["added"] == 2
    readings = meteorologist.get("/api/v1/readings/?station=A").json()["results"]
    assert [reading["time_utc"] for reading in readings] == ["2024-05-01T02:00:00Z", "2024-05-01T02:20:00Z"]


def test_a_mapping_is_saved_for_the_stations_files_with_the_same_headings(meteorologist):
    def send(heading, hour, station="A", **more):
        log = ContentFile(f"time,{heading}\n2024-05-01 {hour}:00Z,763", "a.csv")
        return meteorologist.post("/api/v1/imports/weather/", {"file": log, "station": station, **more})

    assert "could be mmHg or hPa" in send("pressure", 10).json()["detail"]
    mapping = '{"units": {"station_pressure_hpa": "mmHg"}}'
    assert send("pressure", 10, mapping=mapping, dry_run=True).json()["mapping"]["units"] == {
        "station_pressure_hpa": "mmHg"
    }
    assert send("pressure", 10).status_code == 400
    batch = send("pressure", 10, mapping=mapping).json()["batch"]
    assert [send(*given).status_code for given in (("pressure", 11), ("QFE", 12), ("pressure", 12, "B"))] == [
        200,
        400,
        400,
    ]
    assert {round(one.station_pressure_hpa) for one in Reading.objects.all()} == {1017}
    meteorologist.post(f"/api/v1/weather-imports/{send('pressure', 13).json()['batch']}/undo/")
    assert send("pressure", 14).status_code == 200
    assert meteorologist.post(f"/api/v1/weather-imports/{batch}/undo/").json() == {"undone": 1}
    assert send("pressure", 10).status_code == 400


def test_undoing_an_import_matches_its_pictures_again_and_spares_later_values(tmp_path, meteorologist):
    import_log(LOG)
    import_at(tmp_path, "100000", "101100")
    wrong = import_log(
        "time,temperature,dew point\n2024-05-01 10:00,-5,-9\n2024-05-01 10:10,-6,-9\n2024-05-01 10:20,-7,-9"
    )
    meteorologist.post("/api/v1/stations/1/readings/", {"time_utc": "2024-05-01T10:20Z", "temperature_c": 21})
    revisions = [one.revision for one in Sample.objects.order_by("id")]
    assert temperatures() == [-5, -6]
    call_command("undo_weather", str(wrong.batch))
    assert temperatures() == [10, 21]
    assert list(Reading.objects.values_list("humidity_pct", flat=True)) == [None, None]
    assert all(one.revision > old for one, old in zip(Sample.objects.order_by("id"), revisions, strict=True))


@pytest.mark.parametrize(("answer", "hour"), [("wrong", 2), ("right", 10)])
def test_correcting_a_zone_asks_and_then_moves_pictures_and_logs_together(
    tmp_path, meteorologist, answer, hour
):
    import_log(LOG)
    import_log("time,temperature\n2024-05-01 15:00Z,7")
    import_at(tmp_path, "100000", "150000Z")
    form = {"name": "Kashgar", "timezone": "Asia/Shanghai", "tolerance_minutes": 30}
    assert "1 picture and 1 log were read in UTC" in meteorologist.post("/data/stations/1/", form).text
    assert meteorologist.post("/data/stations/1/", form | {"former_zone": answer}).status_code == 302
    assert [one.captured_at.hour for one in Sample.objects.order_by("id")] == [hour, 15]
    assert (temperatures(), Reading.objects.count()) == ([10, 7], 3)


def test_correcting_a_zone_keeps_later_imports_on_top_and_each_can_still_be_undone(meteorologist):
    moved = import_log("time,temperature\n2024-05-01 13:00,10\n2024-05-01 14:00,11").batch
    for row in ("2024-05-01T05:00Z,20", "2024-05-01T13:00Z,10"):
        import_log(f"time,temperature\n{row}")
    change = {"timezone": "Asia/Shanghai", "moves_times": True}
    meteorologist.patch("/api/v1/stations/1/", change, "application/json")
    stored = Reading.objects.order_by("time_utc").values_list("time_utc__hour", "temperature_c")
    assert list(stored.all()) == [(5, 20), (6, 11), (13, 10)]
    call_command("undo_weather", str(moved))
    assert list(stored.all()) == [(5, 20), (13, 10)]


def test_stations_of_different_zones_in_one_log_need_its_zone():
    import_log(LOG, "A", "Asia/Shanghai"), import_log(LOG, "B", "Europe/Berlin")
    with pytest.raises(InputError, match="state no zone"):
        import_log("station,time,temp\nA,2024-05-02 13:00,30\nB,2024-05-02 13:00,30", "A", "")

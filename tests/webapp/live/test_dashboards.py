import csv
import io
import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from plotly.graph_objects import Figure

from tests.cameras import write_video
from tests.webapp.helpers import figure, import_log, work_off_queue
from tests.webapp.live.helpers import add_camera, add_history
from webapp.core.charts import on_the_clock


def traces(page, name):
    return {one.name: one for one in Figure(figure(page, name)).data}


def test_the_reader_chooses_the_clock_and_the_wind_unit(watch, camera, viewer):
    import_log("time,wind,humidity,pressure\n2026-05-01 06:00,10,20,870")
    watch.show(camera, ".d#")
    for choice, hour, wind in (({}, "14", 10), ({"clock": "utc", "wind_unit": "kt"}, "06", 19.438)):
        viewer.post("/accounts/display/", choice)
        page = viewer.get(camera.get_absolute_url())
        found = traces(page, "history")
        assert found["Probability"].x[0] == f"2026-05-01T{hour}:01:00"
        assert found["Probability"].y[1] is None and found["Not assessed"].text == ("Too dark",)
        assert (found["Wind"].y, found["Humidity"].y, found["Station pressure"].y) == ((wind,), (20,), (870,))
        assert page.context["film"]["frames"][0]["caption"].startswith(f"2026-05-01 {hour}:01:00")


def test_a_long_span_keeps_a_brief_peak_and_leaves_gaps_open(watch, camera, viewer):
    minutes = [one for one in range(1, 5000) if not 2000 < one < 3000]
    add_history(
        camera,
        [
            (watch.now - timedelta(minutes=one), "sandstorm" if one == 700 else "other", 0.9)
            for one in minutes
        ],
    )
    found = traces(viewer.get(f"{camera.get_absolute_url()}?span=7d"), "history")
    assert Counter(found["Highest"].y) == {0.1: len(found["Highest"].y) - 2, 0.9: 1, None: 1}
    assert max(filter(None, found["Mean"].y)) == pytest.approx(0.1 + 0.8 / 15, abs=0.001)


def test_many_readings_are_sampled_evenly(watch, camera, viewer):
    times = (watch.now - timedelta(minutes=one) for one in range(6000))
    import_log("time,wind\n" + "\n".join(f"{time:%Y-%m-%d %H:%M:%S},{time.hour}" for time in times))
    hours = (watch.now - timedelta(hours=one, seconds=-1) for one in range(1, 50))
    import_log("time,humidity\n" + "\n".join(f"{time:%Y-%m-%d %H:%M:%S},9" for time in hours))
    found = traces(viewer.get(f"{camera.get_absolute_url()}?span=7d"), "history")
    assert found["Humidity"].y == (9,) * 49
    wind = found["Wind"]
    assert 550 < len(wind.x) < 650
    assert list(wind.y) == [(int(time[11:13]) - 8) % 24 for time in wind.x]


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/New_York", "Australia/Lord_Howe"])
def test_the_sky_is_counted_in_the_stations_own_hours_months_and_days(watch, viewer, zone):
    camera = add_camera("=Roof", task="sky", station="Hill", timezone=zone)
    times = [(watch.now - timedelta(minutes=97 * one)).astimezone(ZoneInfo(zone)) for one in range(1, 5000)]
    kinds = ["cirrus" if one.month == 1 else "cumulus" if one.hour == 13 else "mixed" for one in times]
    add_history(camera, [(time.astimezone(UTC), kind, 0.8) for time, kind in zip(times, kinds, strict=True)])
    page = viewer.get("/monitor/live/skies/1/?day=2026-01-15")
    assert [hour for hour, share in enumerate(traces(page, "by-hour")["Cumulus"].y) if share] == [13]
    assert traces(page, "by-month")["Cirrus"].y == (1, *[0] * 11)
    assert traces(page, "year")["Cirrus"].customdata == tuple(
        f"?day=2026-01-{day:02}" for day in range(1, 32)
    )
    expected = sorted(f"{one:%FT%T}" for one in times if f"{one:%F}" == "2026-01-15")
    assert list(traces(page, "day-1")["Cirrus"].x) == expected
    rows = list(
        csv.DictReader(io.StringIO(viewer.get(page.context["day_csv"]).getvalue().decode("utf-8-sig")))
    )
    assert [one["station_time"][:19] for one in rows] == expected
    assert (rows[0]["camera"], rows[0]["outcome"]) == ("'=Roof", "cirrus")


def test_clock_times_agree_with_zoneinfo_through_a_year():
    times, zone = np.arange(1_700_000_000, 1_735_000_000, 2700), ZoneInfo("Europe/Berlin")
    assert on_the_clock(times, zone).tolist() == [
        datetime.fromtimestamp(one, zone).replace(tzinfo=None) for one in times
    ]


def test_a_bar_leads_to_the_frames_behind_it(watch, camera, viewer):
    watch.show(camera, "..#d")
    bar = traces(viewer.get("/monitor/live/health/"), "class-mix")["Sandstorm"]
    assert bar.y == (0.3333,)
    assert [one.pk for one in viewer.get(bar.customdata[0]).context["frames"]] == [3]
    assert len(viewer.get("/monitor/live/frames/?hour=14&zone=Asia/Shanghai").context["frames"]) == 4


def test_the_wall_takes_as_many_queries_for_many_cameras_and_tiles_are_opt_in(watch, viewer, settings):
    def wall():
        with CaptureQueriesContext(connection) as queries:
            return viewer.get("/monitor/live/wall/"), len(queries)

    watch.show(add_camera("<b>", latitude=52.5, longitude=13.4), "####")
    page, few = wall()
    assert figure(page, "positions")["layout"]["images"] == []
    assert traces(page, "positions")["Sandstorm"].text == ("&lt;b&gt;",)
    settings.MAP_TILES = "https://tiles.example.org/{z}/{x}/{y}.png"
    assert "https://tiles.example.org/12/2200/1343.png" in wall()[0].text
    for number in range(4):
        watch.show(add_camera(f"C{number}", station=f"S{number}"), "####")
    assert wall()[1] == few


@pytest.mark.parametrize(
    "query", ["span=x&until=9", "at=999999999999999", "day=0001-01-01", "day=9999-12-31", "hour=x"]
)
def test_odd_addresses_give_a_page(watch, viewer, query):
    add_camera(task="sky")
    for page in ("cameras/1", "skies/1", "frames", "health"):
        assert viewer.get(f"/monitor/live/{page}/?{query}").status_code == 200


def test_a_video_gives_the_same_events_by_upload_and_by_command(tmp_path, meteorologist, capsys):
    path = write_video(tmp_path / "a.mp4", ("clear", 3), ("storm", 3))
    meteorologist.post("/api/v1/videos/", {"file": ContentFile(path.read_bytes(), "a.mp4")})
    meteorologist.post("/api/v1/videos/", {"file": ContentFile(b"no video", "b.mp4")})
    work_off_queue()
    bad, good = meteorologist.get("/api/v1/videos/").json()["results"]
    call_command("scan_video", path, "--json", "--frames", tmp_path / "peaks")
    [event], [uploaded] = json.loads(capsys.readouterr().out)["events"], good["result"]["events"]
    assert (event["start_s"], event["end_s"]) == (uploaded["start_s"], uploaded["end_s"]) == (3, 6)
    assert len(list((tmp_path / "peaks").iterdir())) == 1
    shown = meteorologist.get("/monitor/live/videos/1/").context["events"][0]
    assert meteorologist.get(shown["image"])["Content-Type"] == "image/jpeg"
    assert bad["status"] == "failed" and "Not a video" in meteorologist.get("/monitor/live/videos/2/").text


def test_a_video_that_cannot_be_assessed_is_not_reported_as_free_of_storms(tmp_path):
    with pytest.raises(CommandError, match="No frame could be assessed"):
        call_command("scan_video", write_video(tmp_path / "a.mp4", ("dark", 2)))

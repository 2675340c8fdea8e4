from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.test import Client

from tests.cameras import shot
from tests.webapp.live.helpers import add_camera
from webapp.monitoring.models import Event, Frame
from webapp.monitoring.states import state_of
from webapp.samples.models import Sample
from webapp.weather.models import Reading

FRAMES, READINGS = "/api/v1/cameras/1/frames/", "/api/v1/cameras/1/readings/"


@pytest.fixture
def device(camera, admin):
    return Client(
        headers={"Authorization": f"Bearer {admin.post('/api/v1/cameras/1/token/').json()['token']}"}
    )


def test_a_token_pushes_for_its_own_camera_and_does_nothing_else(device, admin):
    add_camera("Roof")
    assert device.post(FRAMES, shot("clear"), "image/jpeg").status_code == 202
    assert device.post(FRAMES, {"file": ContentFile(shot("clear"), "a.jpg")}).status_code == 202
    for address in (
        "cameras/2/frames",
        "cameras/2/readings",
        "cameras/1/token",
        "cameras/1",
        "frames",
        "labels",
    ):
        assert {device.generic(method, f"/api/v1/{address}/").status_code for method in ("GET", "POST")} <= {
            401,
            403,
        }
    admin.post("/api/v1/cameras/1/token/")
    assert device.post(FRAMES, shot("clear"), "image/jpeg").status_code == 401
    assert Frame.objects.count() == 2


def test_a_retry_is_stored_once_and_the_time_keeps_its_offset(device):
    content = shot("clear")
    answers = [
        device.post(f"{FRAMES}?time=2026-05-01T13:30:00+08:00", content, "image/jpeg") for _ in range(2)
    ]
    assert [one.json()["time"] for one in answers] == ["2026-05-01T05:30:00Z"] * 2
    assert Frame.objects.count() == 1


@pytest.mark.parametrize(
    ("query", "content", "cause"),
    [
        ("", b"", "Send the picture"),
        ("", b"<html>", "Not a JPEG"),
        ("?time=2026-05-01T05:00:00", None, "with its zone"),
        ("?time=2026-05-01T14:00:00Z", None, "cannot be right"),
        ("?time=1970-01-01T00:00:07Z", None, "cannot be right"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(device, query, content, cause):
    answer = device.post(FRAMES + query, shot("clear") if content is None else content, "image/jpeg")
    assert (answer.status_code, cause in answer.text, Frame.objects.count()) == (400, True, 0)


def test_late_frames_join_the_series_but_say_nothing_of_the_present(device, watch, camera):
    watch.show(camera, "..")
    for minutes in range(30, 36):
        time = watch.now - timedelta(minutes=minutes)
        device.post(FRAMES, {"file": ContentFile(shot("storm"), "a.jpg"), "time": time.isoformat()})
    watch.tick()
    assert Frame.objects.filter(outcome="sandstorm").count() == 6
    assert (Event.objects.count(), state_of(camera).key) == (0, "calm")


def test_pushed_readings_merge_and_reach_the_pictures(dataset, device, meteorologist):
    rows = [{"time_utc": "2024-05-01T18:00:00+08:00", "wind_speed_ms": 12.5}]
    assert device.post(READINGS, rows, "application/json").json() == {"added": 1, "changed": 0}
    more = {"time_utc": "2024-05-01T10:00:00Z", "humidity_pct": 9}
    assert meteorologist.post("/api/v1/stations/1/readings/", more).json() == {"added": 0, "changed": 1}
    weather = Sample.objects.get(path__endswith="20240501_100000.jpg").weather
    assert (weather["wind_speed_ms"], weather["humidity_pct"]) == (12.5, 9)


@pytest.mark.parametrize(
    "wrong",
    [{"wind": 3, "humidity_pct": 9}, {"temperature_c": 300}, {}, {"humidity_pct": "nan"}, [], [3]]
    + [{"time_utc": time, "humidity_pct": 9} for time in ("2024-05-01 10:00", 5)],
)
def test_a_reading_that_could_be_misread_is_refused(device, wrong):
    assert device.post(READINGS, wrong, "application/json").status_code == 400
    assert not Reading.objects.exists()

from datetime import timedelta

from tests.cameras import shot
from tests.webapp.live.helpers import add_camera, add_history
from webapp.monitoring import backlog, frames, retention
from webapp.monitoring.deployments import deploy
from webapp.monitoring.health import look_for_drift
from webapp.monitoring.models import Event, Frame
from webapp.monitoring.states import state_of
from webapp.samples.models import Sample


def test_a_dead_camera_is_one_notice_however_it_flaps(watch, camera, hook):
    watch.show(camera, ".")
    for _ in range(3):
        watch.wait(minutes=5)
        watch.show(camera, ".")
    assert hook.titles == ["Gate is offline"]
    watch.show(camera, "........")
    assert hook.titles == ["Gate is offline", "Resolved: Gate is offline"]


def test_a_camera_that_stays_black_by_day_is_told_and_nightfall_does_not_resolve_it(watch, hook):
    camera = add_camera(latitude=39.5, longitude=76, interval_s=1800)
    for _ in range(24):
        frames.receive(camera, shot("dark"))
        watch.wait(minutes=30)
    assert (state_of(camera).key, hook.titles) == ("night", ["Gate cannot see"])


def test_a_camera_slower_than_its_interval_still_raises_one_event(watch, camera, hook):
    for _ in range(8):
        watch.show(camera, "#")
        watch.wait(minutes=4)
    assert hook.titles.count("Sandstorm at Gate") == hook.titles.count("Gate is offline") == 1
    assert len(hook.titles) == 4


def test_a_slow_clock_is_named(watch, camera):
    watch.wait(minutes=10)
    frames.receive(camera, shot("clear"), watch.now - timedelta(minutes=5))
    watch.tick()
    assert "5 min after the time that they bear" in state_of(camera).fault


def test_a_dead_analysis_is_one_notice_and_its_cameras_do_not_look_calm(watch, hook, viewer):
    cameras = [add_camera(name) for name in "ABC"]
    for camera in cameras:
        watch.show(camera, ".")
    for _ in range(5):
        watch.now += timedelta(minutes=1)
        for camera in cameras:
            frames.receive(camera, shot("storm"))
        watch.look()
    assert hook.titles == ["The analysis worker is not running"]
    assert {state_of(one).key for one in cameras} == {"unanalysed"}
    assert "No camera can see" in viewer.get("/monitor/").text


def test_a_model_that_cannot_be_loaded_is_told_and_dark_frames_are_still_named(watch, version, hook):
    camera = add_camera()
    (version.path / "model.safetensors").unlink()
    deploy(version, None)
    watch.show(camera, "#d#")
    assert list(Frame.objects.order_by("time").values_list("outcome", flat=True)) == [
        "unanalysed",
        "dark",
        "unanalysed",
    ]
    assert hook.titles == ["The analysis worker is failing"]
    assert "missing or damaged" in hook.posts[0]["message"]


def test_overload_drops_stale_frames_says_so_and_starves_no_camera(watch, camera, hook, viewer):
    quiet, content = add_camera("Quiet"), shot("clear")
    for _ in range(backlog.MAX_BACKLOG + 1):
        watch.now += timedelta(seconds=1)
        newest = frames.receive(camera, content)
    other = frames.receive(quiet, content)
    watch.now += timedelta(seconds=10)
    assert watch.analysis.backlog.next_frames(2) == [newest, other]
    watch.tick()
    assert Frame.objects.filter(outcome="dropped").count() == backlog.MAX_BACKLOG
    assert hook.titles == ["The analysis is overloaded"]
    assert "overloaded" in viewer.get("/monitor/").text


def test_retention_thins_then_removes_but_keeps_evidence_labels_and_the_series(watch, camera, meteorologist):
    def kept():
        rows = list(Frame.objects.all())
        assert [one.file_path.exists() for one in rows] == [one.has_picture for one in rows]
        return {one.pk for one in rows if one.has_picture}

    watch.show(camera, "...####" + "." * 10)
    meteorologist.post("/api/v1/frames/2/label/")
    evidence, on_the_wall = set(Event.objects.get().evidence.values_list("pk", flat=True)), 17
    assert evidence >= {4, 5, 6, 7, 15}
    retention.prune()
    assert len(kept()) == 17
    watch.now += timedelta(hours=25)
    retention.prune()
    assert kept() == {1, *evidence, on_the_wall}
    watch.now += timedelta(days=91)
    retention.prune()
    assert kept() == {*evidence, on_the_wall}
    assert Sample.objects.get().file_path.exists()
    assert Frame.objects.exclude(storm=None).count() == 17
    meteorologist.force_login(meteorologist.user)
    assert meteorologist.get("/api/v1/frames/3/image/").status_code == 404


def test_a_low_disk_is_told_and_pruned_early_but_not_of_evidence(watch, camera, hook, monkeypatch):
    watch.show(camera, "..####" + "." * 25)
    monkeypatch.setattr(retention, "LOW_BYTES", 2**60)
    retention.prune()
    watch.show(camera, ".")
    assert "The disk is nearly full" in hook.titles
    assert not Frame.objects.get(pk=1).file_path.exists()
    assert all(one.file_path.exists() for one in Event.objects.get().evidence.all())
    assert state_of(camera).key == "calm"


def test_drift_is_told_for_the_camera_that_has_it(watch, hook, viewer):
    for name, recent in (
        ("Steady", ("other", 0.95)),
        ("Unsure", ("other", 0.7)),
        ("Orange", ("sandstorm", 0.95)),
    ):
        hours = range(24 * 30)
        rows = [
            (watch.now - timedelta(hours=one), *(recent if one < 24 * 6 else ("other", 0.95)))
            for one in hours
        ]
        add_history(add_camera(name), rows)
    look_for_drift()
    watch.tick()
    assert sorted(hook.titles) == ["Orange has drifted", "Unsure has drifted"]
    assert "Mean confidence fell from 95%" in viewer.get("/monitor/live/health/").text

import base64
import io
import re
from datetime import timedelta
from xml.etree import ElementTree

import pytest

from ml.images import decode
from tests.cameras import mail_server, shot, view
from tests.pictures import encoded
from tests.webapp.helpers import figure, give, import_log, take
from tests.webapp.live.helpers import add_camera
from webapp.monitoring import frames, notices
from webapp.monitoring.analysis import Analysis
from webapp.monitoring.deployments import deploy
from webapp.monitoring.models import Channel, Delivery, Event, Frame
from webapp.monitoring.states import state_of
from webapp.samples.models import Sample

STORM, CLEAR = "####", "........"


def act(client, action, text=""):
    return client.post("/api/v1/events/1/act/", {"action": action, "text": text})


def cap(client):
    root = ElementTree.fromstring(client.get("/api/v1/events/1/cap/", headers={"Accept": "text/xml"}).content)
    assert root.tag == "{urn:oasis:names:tc:emergency:cap:1.2}alert"
    return {one.tag.partition("}")[2]: one.text for one in root.iter()}


def test_one_storm_is_one_event_one_alarm_and_one_all_clear(watch, camera, hook, viewer):
    import_log("time,wind,humidity\n2026-05-01 06:10,18,9")
    watch.show(camera, "..#..")
    assert not Event.objects.exists()
    watch.show(camera, "#####..#.##")
    [alarm] = hook.posts
    assert alarm["title"] == "Sandstorm at Gate"
    assert all(
        one in alarm["message"] for one in ("14:06 CST", "18.0 m/s", "starter", "sky.example.org/monitor/")
    )
    assert decode(io.BytesIO(base64.b64decode(alarm["attachments"][0]["base64"]))).size == (320, 180)
    watch.show(camera, CLEAR)
    assert hook.titles == ["Sandstorm at Gate", "All clear at Gate"]
    event = Event.objects.get()
    assert (
        event.peak
        == event.peak_frame.storm
        == max(Frame.objects.filter(time__gte=event.started_at).values_list("storm", flat=True))
    )
    assert event.shown_until - event.started_at == timedelta(minutes=10)
    [overlay] = [
        one for one in figure(viewer.get(event.get_absolute_url()), "attention")["data"] if "z" in one
    ]
    assert len(overlay["z"]) == 16


def test_an_event_shows_the_worst_that_its_station_reported(watch, camera, viewer):
    reports = (
        ("0600 BLDU", "010600Z 27020G30KT"),
        ("0200 +DS", "010630Z 27025G40KT"),
        ("0050 SS", "010900Z 27050KT"),
    )
    import_log("\n".join(f"2026-05-01 METAR ZWSH {when} {sight} 30/05 Q1001" for sight, when in reports))
    watch.show(camera, STORM)
    viewer.post("/accounts/display/", {"clock": "utc", "wind_unit": "kt"})
    reported = dict(viewer.get("/monitor/live/events/1/").context["reported"])
    assert reported == {
        "Wind": "25.0 kt",
        "Gust": "40.0 kt",
        "Visibility": "200 m",
        "Dust reported": "BLDU +DS",
    }


def test_an_event_outlasts_a_restart_of_the_analysis(watch, camera, hook):
    for text in ("##", "##", "....", "...."):
        watch.analysis = Analysis()
        watch.show(camera, text)
    assert hook.titles == ["Sandstorm at Gate", "All clear at Gate"]


@pytest.mark.parametrize("loss", ["dark", "colourless", "blocked", "night", "frozen", "offline"])
def test_losing_sight_is_named_and_is_never_an_all_clear(watch, hook, viewer, loss):
    camera, same = add_camera(latitude=39.5, longitude=76), shot("clear")
    watch.show(camera, STORM)
    watch.now += timedelta(hours=10 if loss == "night" else 0)
    for _ in range(10):
        if loss != "offline":
            frames.receive(
                camera,
                {
                    "dark": shot("dark"),
                    "colourless": shot("grey"),
                    "blocked": shot("covered"),
                    "frozen": same,
                }.get(loss)
                or shot("clear"),
            )
        watch.wait(minutes=1)
    assert state_of(camera).key == loss
    assert Event.objects.get().is_out_of_sight
    assert [one for one in hook.titles if "clear" in one or "Sight" in one] == [
        "Sight of the sandstorm at Gate is lost"
    ]
    assert "No storm" not in viewer.get("/monitor/").text


@pytest.mark.parametrize("verdict", ["false", "confirm"])
def test_a_storm_after_a_night_without_sight_is_a_new_event(watch, camera, hook, meteorologist, verdict):
    watch.show(camera, STORM)
    act(meteorologist, verdict)
    watch.wait(hours=12)
    assert ("expires" in cap(meteorologist)) == (verdict == "confirm")
    watch.show(camera, ".." + STORM)
    assert [(one.is_open, one.is_cleared) for one in Event.objects.all()] == [(True, False), (False, False)]
    assert hook.titles.count("Sandstorm at Gate") == 2
    assert not any("clear" in one or "closed" in one for one in hook.titles)


def test_an_unsent_all_clear_does_not_follow_the_next_storms_alarm(watch, camera, hook):
    watch.show(camera, STORM)
    hook.refusals = 1000
    watch.show(camera, CLEAR + STORM)
    hook.refusals = 0
    watch.show(camera, "######")
    assert hook.titles == ["Sandstorm at Gate"] * 2


def test_two_cached_pictures_in_turn_give_no_all_clear(watch, camera):
    watch.show(camera, STORM)
    for content in [shot("clear"), shot("clear")] * 6:
        frames.receive(camera, content)
        watch.wait(minutes=1)
    assert (state_of(camera).key, Event.objects.get().is_open) == ("frozen", True)


def test_a_frozen_storm_is_no_persistence(watch, camera):
    same = shot("storm")
    for _ in range(8):
        frames.receive(camera, same)
        watch.analysis = Analysis()
        watch.wait(minutes=1)
    assert not Event.objects.exists()


def test_only_an_unseen_event_can_be_ended_by_hand_and_that_is_no_all_clear(
    watch, camera, hook, meteorologist
):
    watch.show(camera, STORM)
    assert act(meteorologist, "end").status_code == 400
    watch.show(camera, "ddddd")
    assert act(meteorologist, "end").json()["is_open"] is False
    watch.show(camera, STORM)
    assert hook.titles[-2:] == ["The event at Gate is closed", "Sandstorm at Gate"]


def test_a_verdict_sends_frames_to_the_head_of_the_queue_without_a_label(watch, dataset, meteorologist):
    Sample.objects.update(status="open", label="")
    watch.show(add_camera(dataset=dataset), "######")
    for _ in range(2):
        act(meteorologist, "false", "An orange <b>tarpaulin</b>")
    sent = Sample.objects.filter(path__startswith="camera-")
    assert 4 <= sent.count() <= 6
    assert {(one.status, one.station.name, one.captured_at.date()) for one in sent} == {
        ("open", "Kashgar", watch.now.date())
    }
    first = take(meteorologist, dataset="frames", count=4)
    assert {one["id"] for one in first} <= {one.pk for one in sent}
    assert [one.kind for one in Event.objects.get().log.all()] == ["false", "comment"]
    assert "&lt;b&gt;tarpaulin" in meteorologist.get("/monitor/live/events/1/").text
    give(meteorologist, sent.first(), "other")
    [line] = figure(meteorologist.get("/monitor/live/health/"), "agreement")["data"]
    assert (line["y"], line["text"]) == ([0], [1])


def test_a_false_event_is_withdrawn_and_gets_no_all_clear(watch, camera, hook, meteorologist):
    watch.show(camera, STORM)
    act(meteorologist, "false")
    watch.show(camera, STORM + CLEAR)
    assert hook.titles == ["Sandstorm at Gate", "False alarm at Gate"]


def test_an_event_that_is_open_when_a_silence_ends_is_told_then(watch, camera, hook, meteorologist):
    meteorologist.post("/api/v1/silences/", {"camera": camera.pk, "hours": 0.3})
    watch.show(camera, STORM + CLEAR + STORM)
    assert (Event.objects.count(), hook.titles) == (2, [])
    watch.show(camera, STORM)
    assert hook.titles == ["Sandstorm at Gate"]


def test_a_storm_that_passed_while_nobody_could_tell_is_told_once(watch, camera, hook, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(watch, "look", lambda: None)
        watch.show(camera, STORM + CLEAR)
    watch.wait(seconds=1)
    assert hook.titles == ["A sandstorm has passed Gate"]


def test_a_failed_notice_is_tried_again_and_its_all_clear_waits_for_it(watch, camera, hook, viewer):
    hook.refusals = 1000
    watch.show(camera, STORM + CLEAR)
    assert "Notices do not reach Duty" in viewer.get("/monitor/").text
    assert Delivery.objects.last().attempts == 0
    hook.refusals = 0
    watch.show(camera, "......")
    assert hook.titles == ["Sandstorm at Gate", "All clear at Gate"]


def test_a_mail_has_the_picture_the_link_and_names_as_text(watch):
    with mail_server() as (address, mails):
        Channel.objects.create(name="Mail", address=address)
        watch.show(add_camera("<i>Süd & Co"), STORM)
    [mail] = mails
    assert mail["Subject"] == "Sandstorm at <i>Süd & Co"
    assert [one.get_content_type() for one in mail.iter_attachments()] == ["image/jpeg"]
    assert "https://sky.example.org/monitor/live/events/1/" in mail.get_body(["plain"]).get_content()


def test_cap_is_a_draft_until_confirmed_and_each_change_refers_to_the_last(watch, meteorologist, viewer):
    camera = add_camera("A & <B>", latitude=39.5, longitude=76)
    watch.show(camera, STORM)
    draft = cap(viewer)
    watch.show(camera, "#")
    assert cap(viewer) == draft
    assert (draft["status"], draft["headline"], draft["circle"]) == (
        "Draft",
        "Sandstorm at A & <B>",
        "39.50000,76.00000 5",
    )
    assert (draft["sent"], draft["onset"]) == ("2026-05-01T06:04:00-00:00", "2026-05-01T06:01:00-00:00")
    assert list(draft)[1:9] == [
        "identifier",
        "sender",
        "sent",
        "status",
        "msgType",
        "scope",
        "info",
        "language",
    ]
    act(meteorologist, "confirm")
    alert = cap(viewer)
    assert (alert["status"], alert["msgType"], "references" in alert) == ("Actual", "Alert", False)
    watch.show(camera, CLEAR)
    update = cap(viewer)
    assert (update["msgType"], update["responseType"]) == ("Update", "AllClear")
    assert update["references"] == f"{alert['sender']},{alert['identifier']},{alert['sent']}"
    act(meteorologist, "false")
    cancel = cap(viewer)
    assert (cancel["status"], cancel["msgType"], len(cancel["references"].split())) == ("Actual", "Cancel", 2)
    identifiers = {one["identifier"] for one in (draft, alert, update, cancel)}
    assert len(identifiers) == 4 and not re.search(r"[ ,<&]", "".join(identifiers))


def test_a_mask_keeps_part_of_the_view_from_the_model(watch, camera, admin):
    def probability():
        halves = view("storm").resize((320, 720))
        halves.paste(view("clear"))
        frames.receive(camera, encoded(halves))
        watch.wait(minutes=1)
        return state_of(camera).frame.storm

    assert probability() > 0.5
    admin.post(
        "/admin/cameras/1/tune/", {"mask": "0 25 100 100", "open_at": 0.7, "close_at": 0.3, "persistence": 4}
    )
    assert probability() < 0.3


def test_a_preview_replays_the_history_and_changes_nothing(watch, camera, admin):
    watch.show(camera, "##" + CLEAR + STORM + CLEAR)
    act(admin, "confirm")
    form = {"open_at": 0.7, "close_at": 0.3, "persistence": 2, "preview": ""}
    summary = admin.post("/admin/cameras/1/tune/", form).context["replay"].summary
    assert (summary["events"], summary["new"], summary["confirmed_missed"]) == (2, 1, 0)
    assert admin.get("/api/v1/cameras/1/replay/?persistence=6").json()["confirmed_missed"] == 1
    camera.refresh_from_db()
    assert camera.persistence == 4


def test_pages_name_the_starter_until_a_local_model_replaces_it(watch, version, viewer):
    camera = add_camera()
    watch.show(camera, ".")
    assert "the starter model" in viewer.get("/monitor/").text
    deploy(version, None)
    watch.show(camera, ".")
    assert "starter" not in viewer.get("/monitor/").text
    assert list(Frame.objects.order_by("time").values_list("model_id", flat=True)) == [0, version.pk]


def test_a_silence_must_expire(camera, meteorologist):
    for hours in (0, -1, notices.MAX_SILENCE_HOURS + 1, "nan"):
        assert meteorologist.post("/api/v1/silences/", {"hours": hours}).status_code == 400

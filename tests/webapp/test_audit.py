"""That every admin route is audited is tested in test_access.py, which walks them."""

import pytest
from django.test import Client

from tests.cameras import shot
from tests.webapp.live.helpers import add_camera
from webapp.accounts.models import Token, User
from webapp.audit import recorder, rows
from webapp.audit.models import Entry
from webapp.jobs import queue
from webapp.monitoring.models import Camera, Channel

JSON, PASSWORD = "application/json", "cirrus over the pass"


def trail():
    return list(Entry.objects.order_by("id").values_list("user", "action", "kind", "name"))


def test_a_change_has_its_before_and_after_by_page_and_by_token(admin, viewer):
    pk = viewer.user.pk
    admin.post(f"/admin/users/{pk}/", {"username": "viewer", "role": "meteorologist", "is_active": "on"})
    program = Client(headers={"Authorization": f"Bearer {Token.issue(admin.user, 'script')}"})
    program.patch(f"/api/v1/users/{pk}/?secret=1", {"is_active": False}, JSON)
    by_token, by_page = admin.get("/api/v1/audit/").json()["results"]
    assert trail() == [("admin", "changed", "user", "viewer")] * 2
    assert by_page["changes"] == {"role": {"before": "viewer", "after": "meteorologist"}}
    assert by_token["changes"] == {"is_active": {"before": True, "after": False}}
    assert (by_token["request"], by_token["object_id"]) == (f"PATCH /api/v1/users/{pk}/", pk)


def test_secrets_are_seen_to_change_but_never_kept(admin, web):
    secrets = {"address": f"{web.url}/s3cret", "username": "s3cret-name", "password": "s3cret-word"}
    camera = admin.post("/api/v1/cameras/", {"name": "Gate", "station": "Kashgar", **secrets}, JSON).json()
    admin.patch(f"/api/v1/cameras/{camera['id']}/", {"password": "s3cret-too", "interval_s": 5}, JSON)
    assert Entry.objects.first().changes == {
        "password": {"before": "(hidden)", "after": "(hidden)"},
        "interval_s": {"before": 60, "after": 5},
    }
    admin.post(f"/api/v1/cameras/{camera['id']}/token/")
    assert Entry.objects.first().changes == {"token_digest": {"before": None, "after": "(hidden)"}}
    admin.post("/api/v1/channels/", {"name": "Duty", "address": f"{web.hook}?s3cret"}, JSON)
    admin.post("/api/v1/users/", {"username": "duty", "password": PASSWORD}, JSON)
    admin.post("/accounts/", {"name": "script"})
    stored = [Camera.objects.get().token_digest, Token.objects.get().digest]
    stored += ["s3cret", PASSWORD, User.objects.get(username="duty").password]
    admin.delete(f"/api/v1/channels/{Channel.objects.get().pk}/")
    admin.delete(f"/api/v1/cameras/{camera['id']}/")
    assert trail()[-2:] == [("admin", "deleted", "channel", "Duty"), ("admin", "deleted", "camera", "Gate")]
    assert Entry.objects.first().changes["station"] == {"before": "Kashgar", "after": None}
    assert [one for one in stored if one in str(list(Entry.objects.values()))] == []


def test_a_change_that_is_rolled_back_is_recorded_as_refused(admin):
    admin.patch(f"/api/v1/users/{admin.user.pk}/", {"role": "viewer"}, JSON)
    assert trail() == [("admin", "refused", "user", "admin")]


def test_an_action_that_changes_no_row_still_names_its_object(admin, web):
    admin.post(f"/api/v1/channels/{Channel.objects.create(name='Duty', address=web.hook).pk}/test/")
    assert trail() == [("admin", "requested", "channel", "Duty")]


def test_anyones_own_tokens_and_password_are_recorded_but_not_their_work(meteorologist):
    meteorologist.user.set_password(PASSWORD)
    meteorologist.user.save()
    meteorologist.post("/accounts/login/", {"username": "meteorologist", "password": PASSWORD})
    meteorologist.post("/accounts/", {"name": "script"})
    meteorologist.post(f"/accounts/tokens/{Token.objects.get().pk}/revoke/")
    new = dict.fromkeys(["new_password1", "new_password2"], "stratus in the valley")
    meteorologist.post("/accounts/password/", {"old_password": PASSWORD, **new})
    meteorologist.post("/accounts/display/", {"clock": "utc", "wind_unit": "kt"})
    assert meteorologist.post("/api/v1/stations/", {"name": "Kashgar"}).status_code == 201
    assert [one[1:3] for one in trail()] == [("created", "token"), ("deleted", "token"), ("changed", "user")]


def test_whoever_deletes_a_scene_is_recorded(admin, meteorologist, viewer, scenes, reconstruction):
    assert viewer.delete(f"/api/v1/scenes/{scenes[3].pk}/").status_code == 403
    meteorologist.delete(f"/api/v1/scenes/{scenes[3].pk}/")
    meteorologist.post(f"/satellite/scenes/{scenes[4].pk}/delete/")
    admin.delete(f"/api/v1/scenes/{scenes[2].pk}/?with_results=true")
    assert trail() == [
        *(("meteorologist", "deleted", "scene", one.name) for one in scenes[3:]),
        ("admin", "deleted", "reconstruction", ""),
        ("admin", "deleted", "scene", scenes[2].name),
    ]


def test_the_page_and_the_api_filter_alike(admin, viewer):
    admin.patch(f"/api/v1/cameras/{add_camera('<b>Gate').pk}/", {"interval_s": 5}, JSON)
    viewer.post("/accounts/", {"name": "wall display"})
    for query in ("search=gate", "user=admin", "action=changed&since=2020-01-01"):
        page, found = admin.get(f"/admin/audit/?{query}").text, admin.get(f"/api/v1/audit/?{query}").json()
        assert "&lt;b&gt;Gate" in page and "60 → 5" in page and "wall display" not in page
        assert [one["name"] for one in found["results"]] == ["<b>Gate"]
    assert "No entry matches" in admin.get("/admin/audit/?until=2020-01-01").text


def test_the_trail_is_append_only(admin):
    admin.post("/accounts/", {"name": "script"})
    entry, everything = Entry.objects.get(), Entry.objects.all()
    for attempt in (entry.save, entry.delete, everything.delete, lambda: everything.update(user="")):
        with pytest.raises(TypeError, match="append-only"):
            attempt()
    assert {admin.generic(one, "/api/v1/audit/").status_code for one in ("POST", "PATCH", "DELETE")} == {405}


def test_only_the_rows_that_a_statement_names_are_read_around_it(admin, monkeypatch):
    jobs, read = [queue.draft("score", f"Job {number}", {}) for number in range(3)], set()
    for job in jobs:
        job.save()

    def rows_of(model, **filters):
        read.update(found := rows.rows_of(model, **filters))
        return found

    monkeypatch.setattr(recorder, "rows_of", rows_of)
    admin.post(f"/api/v1/jobs/{jobs[1].pk}/cancel/")
    assert (trail(), read) == ([("admin", "changed", "job", "Job 1")], {jobs[1].pk})
    assert Entry.objects.get().changes == {"status": {"before": "queued", "after": "cancelled"}}


def test_deleting_a_dataset_is_listed_as_a_deletion_under_its_own_name(admin, dataset):
    admin.delete(f"/api/v1/datasets/{dataset.pk}/")
    admin.post(f"/api/v1/datasets/{dataset.pk}/restore/")
    assert trail() == [("admin", "deleted", "dataset", "frames"), ("admin", "changed", "dataset", "frames")]


def test_pushes_with_an_admins_token_do_not_flood_the_trail(admin):
    camera, reading = add_camera(), {"time_utc": "2024-05-01T10:00:00Z", "temperature_c": 20}
    answers = [
        admin.post(f"/api/v1/cameras/{camera.pk}/frames/", shot("storm"), "image/jpeg"),
        admin.post(f"/api/v1/cameras/{camera.pk}/readings/", reading, JSON),
        admin.post(f"/api/v1/stations/{camera.station_id}/readings/", reading, JSON),
    ]
    assert [one.status_code for one in answers] == [202, 200, 200] and trail() == []

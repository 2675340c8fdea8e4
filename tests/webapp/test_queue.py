"""Leases, second opinions and the timeline. test_probe.py covers the orders that need embeddings."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from tests.pictures import write_pictures
from tests.webapp.helpers import give, import_log, import_unlabelled, take
from webapp.importing.images import Destination, import_folder
from webapp.labeling.models import Lease
from webapp.samples.models import Dataset, Sample
from webapp.weather.models import Station


@pytest.fixture
def samples(tmp_path):
    return import_unlabelled(tmp_path, 60)


def ids(results):
    return [one["id"] for one in results]


def test_no_two_visits_get_the_same_picture_whatever_their_source(meteorologist, samples):
    taken = [ids(take(meteorologist, source=source, count=25)) for source in ("next", "time", "similarity")]
    assert list(map(len, taken)) == [25, 25, 10]
    assert sorted(pk for some in taken for pk in some) == [one.pk for one in samples]
    assert take(meteorologist, whole=True)["with_colleagues"] == 60


def test_a_lease_ends_by_release_or_by_time_unless_it_is_renewed(meteorologist, admin, samples):
    leaving, asleep, working = (str(uuid4()) for _ in range(3))
    left, slept, kept = (ids(take(meteorologist, visit=one, count=20)) for one in (leaving, asleep, working))
    assert ids(take(admin, release=leaving, count=60)) == left
    Lease.objects.filter(visit__in=[asleep, working]).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert take(meteorologist, visit=working, count=0, whole=True)["held"] == kept
    assert ids(take(admin, count=60)) == slept
    assert take(meteorologist, visit=asleep, count=0, whole=True)["held"] == []


def test_after_a_break_a_visit_gets_back_the_pictures_that_nobody_touched(meteorologist, admin, samples):
    visit = str(uuid4())
    shown = take(meteorologist, visit=visit, count=5)
    Lease.objects.all().delete()
    take(admin, count=1)
    give(admin, samples[1], "cirrus")
    keep = [{"id": one["id"], "as_of": one["as_of"]} for one in shown]
    assert take(meteorologist, visit=visit, count=0, keep=keep, whole=True)["held"] == ids(shown[2:])


def test_a_picture_that_is_put_off_comes_back_only_when_asked_for(meteorologist, samples):
    give(meteorologist, samples[0], "later", is_blind=True)
    give(meteorologist, samples[1], "night", is_blind=True)
    assert ids(take(meteorologist, count=100)) == [one.pk for one in samples[2:]]
    visit = str(uuid4())
    assert ids(take(meteorologist, source="later", visit=visit)) == [samples[0].pk]
    give(meteorologist, samples[0], "later", is_blind=True)
    assert take(meteorologist, source="later", visit=visit) == []


@pytest.mark.parametrize(("percent", "fewest", "most"), [(0, 0, 0), (30, 10, 26), (100, 60, 60)])
def test_a_set_share_goes_blind_to_someone_else(meteorologist, admin, samples, percent, fewest, most):
    for sample in samples:
        give(meteorologist, sample, "cirrus", is_blind=True)
    admin.post("/label/skies/progress/", {"second_opinion_pct": percent})
    assert take(meteorologist, count=100) == []
    seconds = take(admin, count=100)
    assert fewest <= len(seconds) <= most
    assert "cirrus" not in str(seconds).lower() and all(one["is_blind"] for one in seconds)
    for number, one in enumerate(seconds):
        give(admin, Sample(pk=one["id"]), ["cirrus", "mixed", "later"][number % 3], is_blind=True)
    Lease.objects.all().delete()
    assert take(admin, count=100) == []


def test_the_share_holds_among_the_pictures_that_are_served_first(meteorologist, admin, samples):
    for sample in Sample.objects.order_by("sha256")[:18]:
        give(meteorologist, sample, "cirrus", is_blind=True)
    Dataset.objects.update(second_opinion_pct=30)
    assert sum(one["is_second"] for one in take(admin, count=100)) <= 11


def test_only_an_admin_sets_the_share(meteorologist, admin, samples):
    address = f"/api/v1/datasets/{Dataset.objects.get().pk}/"
    assert meteorologist.post("/label/skies/progress/", {"second_opinion_pct": 0}).status_code == 403
    assert admin.patch(address, {"second_opinion_pct": 101}, "application/json").status_code == 400
    changed = admin.patch(address, {"second_opinion_pct": 50, "task": "sandstorm"}, "application/json").json()
    assert (changed["second_opinion_pct"], changed["task"]) == (50, "sky")


@pytest.fixture
def frames(tmp_path):
    names = [f"20240621_{time}00.jpg" for time in ("1230", "0500", "1200", "1150", "1155", "1210", "1240")]
    write_pictures(tmp_path, *(f"roof/{name}" for name in names), "yard/20240621_120100.jpg")
    import_folder(tmp_path / "roof", Destination("skies", "sky", "Roof", "UTC"))
    import_folder(tmp_path / "yard", Destination("skies", "sky", "Yard", "UTC"))
    return {sample.path[9:13]: sample for sample in Sample.objects.all()}


def test_the_timeline_follows_one_camera_through_time(meteorologist, frames):
    wish = {"source": "timeline", "station": frames["1200"].station_id, "count": 3}
    first = take(meteorologist, **wish, since="2024-06-21T11:00Z")
    second = take(meteorologist, **wish, sample=first[-1]["id"])
    assert [one["path"][9:13] for one in first + second] == ["1150", "1155", "1200", "1210", "1230", "1240"]


def test_a_picture_comes_with_its_cameras_frames_the_weathers_trend_and_the_sun(meteorologist, frames):
    rows = ["08:00,5,", "09:00,20,1005", "10:30,19,1004", "12:00,17.5,1002", "13:00,0,990"]
    import_log("time,temperature,pressure\n" + "\n".join(f"2024-06-21 {row}" for row in rows), "Roof")
    Station.objects.filter(name="Roof").update(latitude=51.48, longitude=0)
    around = meteorologist.get(f"/api/v1/samples/{frames['1200'].pk}/surroundings/").json()
    assert [one["offset"] for one in around["before"] + around["after"]] == [
        "−10 min",
        "−5 min",
        "+10 min",
        "+30 min",
    ]
    assert around["trends"][0] == {
        "title": "Temperature",
        "change": "−2.5 in 3 h",
        "points": [[-3, 20], [-1.5, 19], [0, 17.5]],
    }
    assert meteorologist.get(f"/api/v1/samples/{frames['1150'].pk}/surroundings/").json()["before"] == []
    # At noon on the solstice: 90° − 51.5° + 23.4°.
    assert dict(Sample.objects.get(pk=frames["1200"].pk).facts)["Sun"] == "62° above the horizon"

from uuid import uuid4

import pytest

from tests.pictures import write_pictures
from tests.webapp.helpers import give, undo
from webapp.importing.images import Destination, import_folder
from webapp.labeling.models import Label
from webapp.samples.models import Sample


@pytest.fixture
def sample(tmp_path):
    import_folder(write_pictures(tmp_path, "a.jpg"), Destination("skies", "sky"))
    return Sample.objects.get()


def current():
    return Sample.objects.get().label


def test_undo_walks_back_through_the_history_and_erases_none_of_it(meteorologist, sample):
    first, second = give(meteorologist, sample, "cumulus"), give(meteorologist, sample, "cirrus")
    assert current() == "cirrus"
    undo(meteorologist, second)
    assert current() == "cumulus"
    undo(meteorologist, first)
    assert current() == ""
    history = meteorologist.get("/api/v1/labels/?dataset=skies").json()["results"]
    assert [one["label"] for one in history] == ["cumulus", "cirrus", "cumulus", ""]
    assert {one["author"] for one in history} == {"meteorologist"}


def test_requests_that_arrive_twice_are_stored_once(meteorologist, sample):
    uuid = str(uuid4())
    for _ in range(2):
        given = give(meteorologist, sample, "cumulus", uuid=uuid)
        assert undo(meteorologist, given).status_code == 200
    assert (sample.labels.count(), current()) == (2, "")
    assert give(meteorologist, sample, "cirrus", uuid=uuid).status_code == 400


def test_undo_never_removes_a_colleagues_label(meteorologist, admin, sample):
    mine, theirs = give(meteorologist, sample, "cumulus"), give(admin, sample, "cirrus")
    assert "labelled again since" in undo(meteorologist, mine).json()["detail"]
    assert "only labels that you gave" in undo(meteorologist, theirs).json()["detail"]
    assert current() == "cirrus"


@pytest.mark.parametrize("label", ["sandstorm", "Cumulus", ""])
def test_only_the_tasks_classes_are_accepted(meteorologist, sample, label):
    assert give(meteorologist, sample, label).status_code == 400
    assert not sample.labels.exists()


def test_a_folder_never_overrules_a_person(meteorologist, sample, tmp_path):
    give(meteorologist, sample, "cumulus")
    import_folder(write_pictures(tmp_path / "sorted", "cirrus/a.jpg"), Destination("skies", "sky"))
    assert current() == "cumulus"


def test_lists_take_the_same_few_queries_however_long(meteorologist, dataset, django_assert_max_num_queries):
    for address in ("/api/v1/labels/", "/api/v1/samples/", dataset.get_absolute_url(), "/label/frames/"):
        with django_assert_max_num_queries(9):
            assert meteorologist.get(address).status_code == 200


def test_a_waiting_label_is_not_credited_to_whoever_signed_in_since(meteorologist, admin, sample):
    label, headers = {"sample": sample.pk, "label": "cirrus"}, {"X-Account": meteorologist.user.account_key}
    assert admin.post("/api/v1/labels/", label, headers=headers).status_code == 403
    assert meteorologist.post("/api/v1/labels/", label, headers=headers).status_code == 201


def test_a_waiting_label_is_not_put_on_another_picture_that_has_its_id_now(meteorologist, sample):
    label = {"sample": sample.pk, "label": "cirrus", "sha256": "0" * 64}
    for address, body in (("labels", label), ("label-batches", {"labels": [label]})):
        refusal = meteorologist.post(f"/api/v1/{address}/", body, "application/json")
        assert refusal.status_code == 400 and "not the picture" in refusal.text
    assert not Label.objects.exists()
    assert meteorologist.post("/api/v1/labels/", label | {"sha256": sample.sha256}).status_code == 201


def test_a_number_out_of_range_is_a_refusal(meteorologist):
    assert meteorologist.get("/api/v1/labels/?sample=1e40").status_code == 400

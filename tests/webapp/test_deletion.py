import re
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from ml.errors import InputError
from tests.cameras import shot
from tests.pictures import write_pictures
from tests.webapp.helpers import give, import_unlabelled, undo, work_off_queue
from tests.webapp.live.helpers import add_camera
from webapp.audit.models import Entry
from webapp.core.storage import stored_path
from webapp.importing.images import Destination, import_folder
from webapp.importing.packs import launch_pack
from webapp.jobs.models import Job
from webapp.jobs.queue import in_progress
from webapp.labeling.models import Label
from webapp.monitoring.deployments import deploy, score_new_images
from webapp.monitoring.frames import receive
from webapp.monitoring.verdicts import send_to_labelling
from webapp.probe.upkeep import refresh_probes
from webapp.safekeeping import purging
from webapp.safekeeping.checking import check_files
from webapp.safekeeping.orphans import find_orphans
from webapp.samples import datasets, deletion, originals
from webapp.samples.models import Dataset, Sample


@pytest.fixture(autouse=True)
def small_portions(monkeypatch):
    monkeypatch.setattr(purging, "AT_ONCE", 3)


def age(days):
    Dataset.with_deleted.deleted().update(deleted_at=timezone.now() - timedelta(days=days))


def count(client, what):
    return client.get(f"/api/v1/{what}").json()["count"]


def test_the_page_asks_for_the_name_and_offers_to_restore(dataset, admin, meteorologist):
    address = f"/data/delete/{dataset.pk}/"
    assert address in admin.get("/data/").text and address not in meteorologist.get("/data/").text
    assert "The dataset is called frames" in admin.post(address, {"name": "frame"}).text
    assert Dataset.objects.exists()
    page = admin.post(address, {"name": "frames"}, follow=True).text
    assert not Dataset.objects.exists() and "frames is deleted" in page
    restored = admin.post(re.search(r"/data/restore/\d+/", page)[0], follow=True).text
    assert "back, as frames" in restored and "Deleted datasets" not in restored


def test_a_deleted_dataset_is_gone_from_view_and_comes_back_whole(dataset, admin):
    lists = ["datasets/", "samples/", "labels/", "samples/?dataset=frames", "labels/?dataset=frames"]
    before, sample = [admin.get(f"/api/v1/{one}").json() for one in lists], dataset.samples.first()
    assert admin.delete(f"/api/v1/datasets/{dataset.pk}/").status_code == 204
    assert [count(admin, one) for one in lists] == [0] * 5
    for address in ("/label/frames/", "/data/datasets/frames/", f"/api/v1/samples/{sample.pk}/"):
        assert admin.get(address).status_code == 404
    for address in ("/label/", "/models/train/", "/monitor/", "/data/import/images/"):
        page = admin.get(address)
        assert page.status_code == 200 and not re.search(r'[>"]frames\b', page.text), address
    with pytest.raises(InputError, match="has been deleted"):
        datasets.named("frames")
    [listed] = admin.get("/api/v1/datasets/deleted/").json()["results"]
    assert (listed["name"], listed["images"]) == ("frames", 20)
    age(29.9)
    purging.purge_deleted()
    assert admin.post(f"/api/v1/datasets/{dataset.pk}/restore/").json()["name"] == "frames"
    assert [admin.get(f"/api/v1/{one}").json() for one in lists] == before


def test_its_name_is_free_and_it_comes_back_under_another(tmp_path):
    first = import_unlabelled(tmp_path, 2)[0].dataset
    deletion.delete(first)
    import_folder(tmp_path, Destination("skies", "sandstorm"))
    deletion.delete(Dataset.objects.get())
    import_folder(tmp_path, Destination("skies", "sky"))
    deletion.restore(first)
    assert [(one.name, one.images) for one in datasets.with_counts()] == [
        ("skies", 2),
        ("skies (restored)", 2),
    ]


def test_nothing_is_imported_under_the_name_that_models_show_for_it(tmp_path):
    deletion.delete(import_unlabelled(tmp_path, 1)[0].dataset)
    with pytest.raises(InputError, match="stands for a deleted dataset"):
        import_folder(tmp_path, Destination("skies (deleted)", "sky"))


def test_labels_that_were_on_their_way_are_kept(tmp_path, meteorologist):
    one, other = import_unlabelled(tmp_path, 2)
    mistake = give(meteorologist, other, "mixed")
    deletion.delete(one.dataset)
    assert give(meteorologist, one, "cirrus").status_code == 201
    assert undo(meteorologist, mistake).status_code == 200
    deletion.restore(one.dataset)
    assert list(Sample.objects.order_by("pk").values_list("label", flat=True)) == ["cirrus", ""]


def test_background_work_on_it_stops(dataset):
    refresh_probes()
    launch_pack(ContentFile(b""), "a.zip", Destination("frames", "sandstorm"))
    elsewhere = launch_pack(ContentFile(b""), "b.zip", Destination("others", "sandstorm"))
    deletion.delete(dataset)
    Job.objects.update(finished_at=timezone.now() - timedelta(days=1))
    refresh_probes()
    assert list(in_progress()) == [elsewhere]


def test_a_cameras_frames_go_to_the_usual_dataset_instead(dataset, admin):
    camera = add_camera(dataset=dataset)
    deletion.delete(dataset)
    [sample] = send_to_labelling(camera, [receive(camera, shot("storm"))], admin.user)
    assert sample.dataset.name == "sandstorm-cameras"
    assert f'<option value="{dataset.pk}" selected>' in admin.get(f"/admin/cameras/{camera.pk}/").text


def test_viewers_keep_only_the_test_pictures_of_a_deleted_dataset(version, dataset, admin, viewer):
    deploy(version, None)
    score_new_images()
    work_off_queue()
    tested = dataset.samples.filter(predictions__is_test=True).first()
    pictures = [tested.picture_url, dataset.samples.exclude(predictions__is_test=True).first().picture_url]
    assert [viewer.get(one).status_code for one in pictures] == [200, 200]
    admin.delete(f"/api/v1/datasets/{dataset.pk}/")
    assert [viewer.get(one).status_code for one in pictures] == [200, 404]


def test_the_purge_goes_on_where_it_stopped_and_spares_shared_pictures(tmp_path, admin, monkeypatch):
    shared, own, *_ = import_unlabelled(tmp_path / "all", 8)
    import_folder(write_pictures(tmp_path / "one", "a.jpg"), Destination("other", "sky"))
    undo(admin, give(admin, own, "cirrus"))
    admin.get(own.picture_url).getvalue()
    deletion.delete(own.dataset)
    age(30.1)
    assert "over 30 days ago" in admin.post(f"/api/v1/datasets/{own.dataset_id}/restore/").json()["detail"]
    with monkeypatch.context() as hurried:
        hurried.setattr(purging, "SECONDS_PER_TURN", 0)
        purging.purge_deleted()
    assert Sample.objects.count() == 6
    purging.purge_deleted()
    assert [one.name for one in Dataset.with_deleted.all()] == ["other"] and not Label.objects.exists()
    assert str(Entry.objects.first()) == "deleted dataset skies (deleted)"
    assert shared.file_path.exists() and not own.file_path.exists()
    assert not list(stored_path("previews").rglob("*.jpg")) and find_orphans() == ([], [])
    assert give(admin, own, "cirrus").json()["detail"] == f"There is no sample {own.pk}."
    monkeypatch.setattr(originals, "SECONDS_IN_BIN", -1)
    purging.purge_deleted()
    assert not list(stored_path(originals.BIN).iterdir())


def test_a_model_outlasts_its_dataset(version, admin, tmp_path):
    import_folder(write_pictures(tmp_path / "more", "unused.jpg"), Destination("frames", "sandstorm"))
    deploy(version, None)
    work_off_queue()
    tested = version.predictions.filter(is_test=True)
    addresses = [
        *("/models/", "/monitor/", version.get_absolute_url(), tested[0].get_absolute_url()),
        *(tested[0].sample.picture_url, f"/api/v1/models/{version.pk}/archive/"),
    ]
    scores, dataset = admin.get(f"/api/v1/models/{version.pk}/").json()["metrics"], version.dataset
    deletion.delete(dataset)
    for days in (0, 31):
        age(days)
        purging.purge_deleted()
        deploy(version, None)
        score_new_images()
        assert not in_progress().exists() and count(admin, "predictions/") == tested.count() > 0
        assert [admin.get(one).status_code for one in addresses] == [200] * len(addresses)
        shown = admin.get(f"/api/v1/models/{version.pk}/").json()
        assert (shown["dataset"], shown["metrics"]) == ("frames (deleted)", scores)
    assert dataset.samples.count() == version.snapshot.items.count() == 20 and not Label.objects.exists()
    assert check_files().confirmed() == {"missing": [], "altered": []}

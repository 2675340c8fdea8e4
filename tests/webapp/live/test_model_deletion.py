import shutil
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from ml.errors import InputError
from tests.cameras import shot
from tests.webapp.helpers import work_off_queue
from webapp.audit.models import Entry
from webapp.core.storage import stored_path
from webapp.jobs import queue
from webapp.labeling.models import Label
from webapp.monitoring import model_deletion
from webapp.monitoring.deployments import deploy
from webapp.monitoring.frames import receive
from webapp.monitoring.models import Deployment, Event, Frame
from webapp.monitoring.videos import launch_scan
from webapp.safekeeping.backing_up import back_up
from webapp.safekeeping.checking import check_files, record_checksums
from webapp.safekeeping.orphans import find_orphans
from webapp.safekeeping.purging import purge_deleted
from webapp.samples import deletion
from webapp.samples.models import Dataset, Sample
from webapp.training.models import ModelVersion, Prediction
from webapp.training.runs import draft_speed_up


@pytest.fixture
def successor(version):
    (job := queue.draft("train", "A copy", {})).status = "succeeded"
    job.save()
    shutil.copytree(version.path, stored_path("models/copy"))
    return ModelVersion.objects.create(task=version.task, job=job, folder="models/copy", card=version.card)


def refusal(admin, version):
    answer = admin.delete(f"/api/v1/models/{version.pk}/")
    assert answer.status_code == 400 and version.path.exists()
    return answer.json()["detail"].partition("cannot be deleted. ")[2]


def test_the_page_asks_first_and_then_only_the_model_goes(
    version, successor, admin, settings, django_capture_on_commit_callbacks
):
    for one in (version, successor):
        deploy(one, None)
        work_off_queue()
    settings.ENCODING_CACHE.unlink()
    record_checksums()
    address, labels = f"/models/{version.pk}/delete/", list(Label.objects.values())
    assert address in admin.get(version.get_absolute_url()).text
    assert "no model to roll back to" in admin.get(address).text and version.predictions.count() > 20
    with django_capture_on_commit_callbacks(execute=True):
        assert f"{version} is deleted." in admin.post(address, follow=True).text
    assert (ModelVersion.objects.get(), Deployment.objects.get().previous) == (successor, None)
    assert not version.path.exists() and not Prediction.objects.exclude(version=successor)
    assert list(Label.objects.values()) == labels and version.snapshot.items.count() == len(labels)
    job_page = admin.get(version.job.get_absolute_url()).text
    assert version.job.log.last().text in job_page and "See the result" not in job_page
    entry = Entry.objects.get(action="deleted")
    assert (entry.user, entry.kind, entry.object_id) == ("admin", "model version", version.pk)
    assert check_files().confirmed() == {"missing": [], "altered": []} and find_orphans() == ([], [])


def test_a_model_that_is_in_use_is_refused_and_keeps_its_predictions(version, successor, admin):
    deploy(version, None)
    work_off_queue()
    count = version.predictions.count()
    assert refusal(admin, version) == "It is deployed."
    assert "It is deployed." in admin.post(f"/models/{version.pk}/delete/").text
    deploy(successor, None)
    job = queue.enqueue(draft_speed_up(version))
    assert refusal(admin, version) == "A job is using it."
    assert version.predictions.count() == count
    queue.cancel(job)
    assert admin.delete(f"/api/v1/models/{version.pk}/").status_code == 204


def test_a_model_that_history_rests_on_is_refused(version, successor, admin, watch, camera):
    deploy(version, None, score_existing=False)
    watch.show(camera, ".")
    launch_scan(ContentFile(b"", "a.mp4"), admin.user)
    frame = Frame.objects.get()
    times = dict.fromkeys(["started_at", "shown_until", "seen_until"], frame.time)
    Event.objects.create(camera=camera, peak=0.9, peak_frame=frame, model_id=version.pk, **times)
    deploy(successor, None, score_existing=False)
    assert refusal(admin, version) == (
        "It has judged cameras' frames, which are kept for good. "
        "Sandstorm events rest on it. Video scans rest on it."
    )


def test_a_frame_whose_model_goes_while_it_is_judged_is_judged_again(
    version, successor, watch, camera, monkeypatch
):
    deploy(version, None, score_existing=False)
    judge = watch.analysis._judge

    def judge_beside_deletion(*arguments):
        if ModelVersion.objects.filter(pk=version.pk).exists():
            deploy(successor, None, score_existing=False)
            model_deletion.delete(version)
        return judge(*arguments)

    monkeypatch.setattr(watch.analysis, "_judge", judge_beside_deletion)
    receive(camera, shot("clear"))
    watch.tick()
    assert Frame.objects.get().model_id == successor.pk


def test_the_pictures_that_a_purge_kept_for_it_go_too(version):
    deletion.delete(version.dataset)
    Dataset.with_deleted.update(deleted_at=timezone.now() - timedelta(days=31))
    purge_deleted()
    assert Sample.objects.exists()
    model_deletion.delete(version)
    purge_deleted()
    assert not Sample.objects.exists() and not Dataset.with_deleted.exists()


@pytest.mark.django_db(transaction=True)
def test_a_backup_never_lacks_a_model_that_it_lists(version, tmp_path_factory):
    def meanwhile(step):
        with pytest.raises(InputError, match="A backup or another deletion is under way"):
            model_deletion.delete(version)

    during = back_up(tmp_path_factory.mktemp("during"), meanwhile)
    model_deletion.delete(version)
    after = back_up(tmp_path_factory.mktemp("after"))
    assert during["missing"] == after["missing"] == [] and after["files"] < during["files"]

"""Comparing, rolling back, downloading and uploading models."""

import io
import json
import zipfile

import numpy as np
import onnxruntime
import pytest
from django.core.files.base import ContentFile
from PIL import Image

from ml.training.examples import Example
from ml.training.model import Model
from tests.pictures import encoded, picture, write, write_classes
from tests.webapp.helpers import work_off_queue
from webapp.importing.images import Destination, import_folder
from webapp.jobs.models import Job
from webapp.monitoring.deployments import score_new_images
from webapp.monitoring.models import Deployment
from webapp.training import trying
from webapp.training.models import ModelVersion, Prediction


@pytest.fixture
def rival(version, admin):
    admin.post(
        "/api/v1/runs/", {"dataset": "frames", "model": "macnn", "preset": "quick", "epochs": 4, "seed": 1}
    )
    work_off_queue()
    return ModelVersion.objects.first()


def download(client, version, what):
    return b"".join(client.get(f"/api/v1/models/{version.pk}/{what}/"))


def upload(client, content, **more):
    answer = client.post("/api/v1/models/", {"file": ContentFile(content, "model.zip"), **more})
    work_off_queue()
    return answer.json().get("detail") or Job.objects.get(pk=answer.json()["id"]).error


def rezipped(content, change, folder=""):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in (files | change(files)).items():
            if data is not None:
                archive.writestr(folder + name, data)
    return buffer.getvalue()


def card_with(**fields):
    return lambda files: {"model.json": json.dumps(json.loads(files["model.json"]) | fields)}


def test_two_versions_are_compared_on_the_images_that_they_share(version, rival, viewer):
    version.predictions.order_by("pk").first().delete()
    mistake = rival.predictions.order_by("pk").last()
    rival.predictions.filter(pk=mistake.pk).update(label=({"sandstorm", "other"} - {mistake.truth}).pop())
    result = viewer.get(f"/api/v1/models/{rival.pk}/compare/?other={version.pk}").json()
    accuracy = result["scores"]["accuracy"]
    assert (result["test_images"], result["only_second_wrong"], result["only_first_wrong"]) == (
        3,
        [mistake.pk],
        [],
    )
    assert (
        accuracy["difference"] == pytest.approx(-1 / 3)
        and accuracy["interval"][0] < 0 < accuracy["interval"][1]
    )
    assert "Too close to tell" in viewer.get(f"/models/{rival.pk}/compare/?with={version.pk}").text
    assert "two different models" in viewer.get(f"/models/{rival.pk}/compare/?with=x").text


def test_rolling_back_is_one_click(version, rival, admin):
    for one in (version, rival, rival):
        admin.post(f"/models/{one.pk}/deploy/")
    assert f'action="/models/{version.pk}/deploy/"' in admin.get("/models/").text
    admin.post(f"/models/{version.pk}/deploy/")
    assert admin.get("/api/v1/deployments/").json()["results"][0]["previous"] == rival.pk


def test_a_deployment_may_leave_the_existing_images_alone(version, admin, tmp_path):
    admin.post("/api/v1/deployments/", {"model": version.pk, "only_new": True})
    assert "Not scored yet" not in admin.get("/monitor/frames/").text
    write(tmp_path / "new/storm.jpg", encoded(picture(999, "sandstorm")))
    import_folder(tmp_path / "new", Destination("frames", "sandstorm"))
    # As "Score again" does, before the new picture has had its turn.
    admin.post(f"/models/{version.pk}/deploy/", {"only_new": ""})
    score_new_images()
    work_off_queue()
    assert [one.sample.path for one in Prediction.objects.filter(is_test=False)] == ["storm.jpg"]
    admin.post(f"/models/{version.pk}/deploy/")
    work_off_queue()
    assert Prediction.objects.filter(is_test=False).count() == 21


def test_the_onnx_file_gives_the_models_answers_as_its_card_describes(version, admin):
    assert "no ONNX form yet" in admin.get(f"/api/v1/models/{version.pk}/onnx/").json()["detail"]
    admin.post(f"/models/{version.pk}/time/")
    work_off_queue()
    card = download(admin, version, "card").decode()
    assert "uint8 (batch, 64, 64, 3)" in card and "to 72 × 72" in card and "`sandstorm`, `other`" in card
    sample = version.dataset.samples.first()
    pixels = np.asarray(Image.open(sample.file_path).resize((72, 72), Image.Resampling.BILINEAR))[
        None, 4:68, 4:68
    ]
    feed = {"pixels": pixels, "weather": np.full((1, 4), np.nan, np.float32)}
    [[given]] = onnxruntime.InferenceSession(download(admin, version, "onnx")).run(["probabilities"], feed)
    [expected] = Model.load(version.path, "float32").predict([Example(sample.file_path)])
    assert given.tolist() == pytest.approx(list(expected.probabilities.values()), abs=1e-5)


def test_an_uploaded_model_keeps_its_scores_and_can_be_deployed(version, admin):
    assert upload(admin, rezipped(download(admin, version, "archive"), lambda files: {}, "unpacked/")) == ""
    copy = ModelVersion.objects.first()
    assert (copy.is_uploaded, copy.task, copy.card["metrics"]) == (True, "sandstorm", version.card["metrics"])
    assert "came with the model" in admin.get(copy.get_absolute_url()).text
    assert admin.get(f"/api/v1/models/{copy.pk}/").json()["dataset"] is None
    admin.post(f"/models/{copy.pk}/deploy/")
    work_off_queue()
    assert Deployment.objects.get().version == copy
    assert (
        all(one.label == one.sample.label for one in copy.predictions.all())
        and copy.predictions.count() == 20
    )


def test_an_uploaded_model_is_not_scored_on_pictures_that_it_learnt_from(version, admin, tmp_path):
    write_classes(tmp_path / "all/test")
    import_folder(tmp_path / "all", Destination("elsewhere", "sandstorm"))
    assert upload(admin, download(admin, version, "archive"), dataset="elsewhere") == ""
    copy = ModelVersion.objects.first()
    assert (copy.card["metrics"]["test_images"], copy.snapshot.leaks.count()) == (4, 16)
    assert admin.get(f"/api/v1/models/{copy.pk}/compare/?other={version.pk}").json()["test_images"] == 4


def test_a_bad_archive_is_refused_with_its_cause(version, admin):
    good = download(admin, version, "archive")
    recipe = version.card["recipe"] | {"options": {"weights": "local-dir:folder"}}
    cases = [
        (b"text", "not a whole model archive"),
        (good[: len(good) // 2], "not a whole model archive"),
        (rezipped(good, lambda files: {"model.safetensors": None}), "needs one model.safetensors"),
        (rezipped(good, lambda files: {"model.safetensors": b"cut"}), "damaged"),
        (rezipped(good, lambda files: {"model.json": "[]"}), "damaged"),
        (
            rezipped(good, card_with(metrics=version.card["metrics"] | {"intervals": {"accuracy": [1]}})),
            "damaged",
        ),
        (rezipped(good, card_with(format_version=99)), "later release"),
        (rezipped(good, card_with(classes=["cirrus", "other"])), "damaged"),
        (rezipped(good, card_with(network="finetuned", recipe=recipe)), "no backbone"),
    ]
    for content, cause in cases:
        assert cause in upload(admin, content)
    assert ModelVersion.objects.count() == 1


def test_trying_a_picture_without_a_worker_says_so_and_keeps_nothing(
    version, meteorologist, monkeypatch, settings
):
    monkeypatch.setattr(trying, "PATIENCE_SECONDS", -1)
    files = {"files": ContentFile(encoded(picture()), "a.jpg")}
    assert meteorologist.post(f"/api/v1/models/{version.pk}/predict/", files).status_code == 503
    assert not list((settings.MEDIA_ROOT / "scratch").iterdir())
    page = meteorologist.post(f"/models/{version.pk}/try/", {"picture": ContentFile(b"text", "a.jpg")})
    assert "Not a JPEG" in page.text

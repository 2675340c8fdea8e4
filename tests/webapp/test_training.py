import pytest
from plotly.graph_objects import Figure

from tests.pictures import write_classes
from tests.webapp.helpers import figure, work_off_queue
from webapp.importing.images import Destination, import_folder
from webapp.training.models import ModelVersion


def test_a_model_says_which_classes_it_cannot_predict(tmp_path, admin, viewer, without_forms):
    import_folder(write_classes(tmp_path, ("cumulus", "cirrus"), days=5), Destination("skies", "sky"))
    job = admin.post("/api/v1/runs/", {"dataset": "skies", "model": "mmfn", "preset": "quick"}).json()
    work_off_queue()
    model = admin.get(f"/api/v1/jobs/{job['id']}/").json()["result"]["model"]
    described = viewer.get(f"/api/v1/models/{model}/").json()
    assert described["cannot_predict"] == [
        "altocumulus",
        "clear_sky",
        "stratocumulus",
        "cumulonimbus",
        "mixed",
    ]
    assert (described["card"]["weather_ranges"], described["metrics"]["accuracy"]) == ({}, 1)
    assert "cannot predict <strong>altocumulus</strong>, " in viewer.get(f"/models/{model}/").text
    assert described["few_examples"] == {"cumulus": 3, "cirrus": 3}


def test_without_pretrained_weights_the_job_fails_and_says_what_to_do(dataset, admin, settings, tmp_path):
    settings.WEIGHTS_DIR = tmp_path
    address = admin.post("/models/train/", {"dataset": "frames", "model": "mmfn", "seed": 0}).url
    work_off_queue()
    assert "set SKYSIFT_WEIGHTS_DIR" in admin.get(address).text
    assert not ModelVersion.objects.exists()


def test_each_confusion_cell_opens_exactly_its_images(version, viewer):
    [cells] = figure(viewer.get(version.get_absolute_url()), "confusion")["data"]
    assert sum(map(sum, cells["text"])) == 4
    for truth, counts, addresses in zip(cells["y"], cells["text"], cells["customdata"], strict=True):
        for predicted, count, address in zip(cells["x"], counts, addresses, strict=True):
            shown = [(one.truth, one.label) for one in viewer.get(address).context["page"]]
            assert shown == [(truth.lower(), predicted.lower())] * count


def test_each_stream_is_drawn_over_the_part_of_the_picture_it_saw(version, viewer):
    prediction = version.predictions.first()
    drawn = Figure(figure(viewer.get(prediction.get_absolute_url()), "attention"))
    maps = viewer.get(f"/api/v1/predictions/{prediction.pk}/attention/").json()
    assert [note.text for note in drawn.layout.annotations] == [
        "Picture",
        "3×3 stream",
        "5×5 stream",
        "7×7 stream",
    ]
    seen = version.card["recipe"]["crop"] / version.card["recipe"]["resize"]
    for trace, values in zip(drawn.data[1:], maps.values(), strict=True):
        assert [list(row) for row in trace.z] == values
        assert trace.x0 - trace.dx / 2 == pytest.approx(48 * (1 - seen) / 2)
        assert trace.dy * len(values) == pytest.approx(36 * seen)


def test_each_point_of_a_chart_opens_its_images(version, viewer):
    page = viewer.get(version.get_absolute_url())
    _, bins = figure(page, "calibration")["data"]
    assert [len(viewer.get(address).context["page"]) for address in bins["customdata"]] == bins["text"]
    _, roc, _ = figure(page, "thresholds")["data"]
    assert len(viewer.get(roc["customdata"][-1]).context["page"]) == 4
    assert [one.truth for one in viewer.get(roc["customdata"][1]).context["page"]] == ["sandstorm"] * 2
    assert len(viewer.get(f"/models/{version.pk}/images/?station=Kashgar").context["page"]) == 4


def test_the_worst_mistakes_come_first(version, viewer):
    for share, prediction in zip((0.6, 0.9, 0.7), version.predictions.all(), strict=False):
        prediction.truth, prediction.label = "other", "sandstorm"
        prediction.probabilities = {"sandstorm": share, "other": 1 - share}
        prediction.save()
    mistakes = viewer.get(version.get_absolute_url()).context["mistakes"]
    assert [one.confidence for one in mistakes] == [0.9, 0.7, 0.6]


@pytest.mark.parametrize(
    ("path", "given", "cause"),
    [
        ("runs", {"model": "auto", "epochs": 3}, "Auto chooses"),
        ("runs", {"model": "macnn", "minutes": 3}, "Only auto"),
        ("runs", {"model": "macnn", "folds": 1}, "from 2 to 20"),
        ("studies", {"only": ["Table 9"]}, "Its tables are: plain, attention"),
    ],
)
def test_options_that_do_not_go_together_are_refused(dataset, admin, path, given, cause):
    assert cause in admin.post(f"/api/v1/{path}/", {"dataset": "frames", **given}).json()["detail"]

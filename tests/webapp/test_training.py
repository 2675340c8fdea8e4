import pytest
from plotly.graph_objects import Figure

from ml.errors import InputError
from tests.pictures import write_classes, write_pictures
from tests.webapp.helpers import figure, give, import_log, work_off_queue
from webapp.importing.images import Destination, import_folder
from webapp.jobs.models import Job
from webapp.samples.models import Dataset
from webapp.training.models import ModelVersion
from webapp.training.snapshots import freeze


def skies(folder, *paths):
    import_folder(write_pictures(folder, *paths), Destination("skies", "sky"))
    return Dataset.objects.get(name="skies")


def numbered(folder, count):
    return [f"{folder}/n{number}.jpg" for number in range(count)]


def test_a_day_is_never_on_two_sides_of_the_split(dataset):
    snapshot = freeze(dataset)
    assert snapshot.split_method == "days"
    assert snapshot.split_sizes() == {"train": 14, "validation": 2, "test": 4}
    assert len({(item.sample.captured_at.day, item.split) for item in snapshot.items.all()}) == 10


def test_a_test_folder_is_the_whole_test_set(tmp_path):
    dataset = skies(tmp_path, *numbered("train/cirrus", 5), *numbered("cumulus", 5), "test/mixed/a.jpg")
    tested = freeze(dataset).items.filter(split="test")
    assert [item.sample.path for item in tested] == ["test/mixed/a.jpg"]


def test_a_snapshot_keeps_the_labels_and_weather_of_its_moment(dataset, admin):
    import_log("time,temperature\n2024-05-01 10:00,20")
    sample, snapshot = dataset.samples.exclude(reading=None).get(), freeze(dataset)
    give(admin, sample, "other")
    import_log("time,temperature\n2024-05-01 10:00,25")
    item = snapshot.items.get(sample=sample)
    assert (item.label, item.weather["temperature_c"], item.weather["humidity_pct"]) == (
        "sandstorm",
        20,
        None,
    )


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        (["a.jpg"], "has no labels"),
        ([*numbered("cirrus", 9), "mixed/a.jpg"], "has 9 cirrus, 1 mixed"),
        ([*numbered("test/cirrus", 5), *numbered("test/mixed", 5)], "outside the test folder"),
    ],
)
def test_too_few_labels_are_refused_before_a_job_starts(tmp_path, admin, paths, cause):
    with pytest.raises(InputError, match=cause):
        freeze(skies(tmp_path, *paths))
    assert cause in admin.post("/models/train/", {"dataset": "skies", "model": "mmfn", "seed": 0}).text
    assert not Job.objects.exists()


def test_a_model_says_which_classes_it_cannot_predict(tmp_path, admin, viewer):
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

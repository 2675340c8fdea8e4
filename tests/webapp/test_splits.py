"""Which side of the split each picture lies on."""

from datetime import date

import pytest

from ml.errors import InputError
from tests.pictures import encoded, picture, scene, write, write_classes, write_pictures
from tests.webapp.helpers import give, import_log, work_off_queue
from webapp.importing.images import Destination, import_folder
from webapp.jobs.models import Job
from webapp.samples.models import Dataset, Thumbprint
from webapp.training.models import ModelVersion, Snapshot
from webapp.training.snapshots import freeze

CLASSES = ("cumulus", "cirrus")


def imported(folder, station=""):
    import_folder(folder, Destination("skies", "sky", station, "UTC" if station else ""))
    return Dataset.objects.get(name="skies")


def numbered(folder, count):
    return [f"{folder}/n{number}.jpg" for number in range(count)]


def sides(snapshot):
    return dict(snapshot.items.values_list("sample__path", "split"))


def write_scenes(folder, seeds, quality=90):
    for seed in seeds:
        write(folder / CLASSES[seed % 2] / f"{seed}-{quality}.jpg", encoded(scene(seed), quality=quality))


def test_a_day_is_never_on_two_sides_of_the_split(dataset):
    snapshot = freeze(dataset)
    assert snapshot.split_method == "days"
    assert snapshot.split_sizes() == {"train": 14, "validation": 2, "test": 4}
    assert len({(item.sample.captured_at.day, item.split) for item in snapshot.items.all()}) == 10


def test_near_duplicates_share_a_side_which_stays_as_the_dataset_grows(tmp_path):
    write_scenes(tmp_path, range(20))
    write_scenes(tmp_path, range(20), quality=50)
    dataset = imported(tmp_path)
    # As if an earlier release had imported them.
    Thumbprint.objects.all().delete()
    first = freeze(dataset)
    write_scenes(tmp_path, range(60), quality=70)
    later = freeze(imported(tmp_path))
    assert (first.split_method, later.split_method, later.leaks.count()) == ("groups", "groups", 0)
    assert sides(first).items() <= sides(later).items()
    assert len({(path.split("-")[0], side) for path, side in sides(later).items()}) == 60
    assert set(dataset.samples.filter(is_reserved=True)) == {
        one.sample for one in later.items.filter(split="test")
    }


def test_sides_stay_once_suggestions_are_used(dataset, meteorologist):
    first = freeze(dataset)
    sample = first.items.filter(split="train").first().sample
    give(meteorologist, sample, sample.label, suggestion=sample.label)
    assert sides(freeze(dataset)) == sides(first)


def test_new_pictures_follow_their_day_once_suggestions_are_used(dataset, meteorologist, tmp_path):
    freeze(dataset)
    write_pictures(
        tmp_path / "more",
        *(f"other/202405{day:02}_15{minute}000.jpg" for day in range(1, 11) for minute in (0, 1)),
    )
    import_folder(tmp_path / "more", Destination("frames", "sandstorm", "Kashgar"))
    dataset.samples.filter(side=None).update(is_reserved=True)
    for sample in dataset.samples.filter(path__endswith="151000.jpg"):
        give(meteorologist, sample, "other", suggestion="other")
    items = freeze(dataset).items.all()
    assert len({(item.sample.captured_at.day, item.split) for item in items}) == 10
    assert len(items) == 38 and not items.filter(split="test", sample__path__endswith="151000.jpg").exists()


def test_the_warning_about_one_days_frames_lasts(tmp_path):
    write_pictures(tmp_path, *(f"{CLASSES[n % 2]}/20240501_10{n:02}00.jpg" for n in range(30)))
    dataset = imported(tmp_path, "Roof")
    assert [freeze(dataset).may_flatter for _ in range(2)] == [True, True]


def test_a_split_by_time_tests_on_the_last_days_and_keeps_its_date(dataset, tmp_path):
    def days(snapshot, side):
        return {item.sample.captured_at.day for item in snapshot.items.filter(split=side)}

    first = freeze(dataset, "time")
    assert (days(first, "validation"), days(first, "test")) == ({8}, {9, 10})
    import_folder(write_classes(tmp_path / "more", days=14), Destination("frames", "sandstorm", "Kashgar"))
    assert min(days(freeze(dataset, "time"), "test")) == 9
    assert min(days(freeze(dataset, test_from=date(2024, 5, 6)), "test")) == 6
    with pytest.raises(InputError, match="from 2024-05-01 to 2024-05-14"):
        freeze(dataset, test_from=date(2025, 1, 1))


def test_a_split_by_time_needs_times(tmp_path):
    write_scenes(tmp_path, range(8))
    with pytest.raises(InputError, match="8 have none"):
        freeze(imported(tmp_path), "time")


def test_a_test_folder_is_the_whole_test_set(tmp_path):
    write_pictures(tmp_path, *numbered("train/cirrus", 5), *numbered("cumulus", 5), "test/mixed/a.jpg")
    tested = freeze(imported(tmp_path)).items.filter(split="test")
    assert [item.sample.path for item in tested] == ["test/mixed/a.jpg"]


def test_leaked_images_are_reported_and_stay_out_of_the_score(tmp_path, admin, viewer, without_forms):
    write_scenes(tmp_path / "train", range(10))
    write_scenes(tmp_path / "test", [3, 20, 21], quality=60)
    write(tmp_path / "train/cirrus/20240501_100000.jpg", encoded(picture(1)))
    write(tmp_path / "test/cirrus/20240501_150000.jpg", encoded(picture(2)))
    imported(tmp_path, "Roof")
    admin.post("/api/v1/runs/", {"dataset": "skies", "model": "macnn", "preset": "quick", "epochs": 1})
    work_off_queue()
    version = ModelVersion.objects.get()
    metrics = version.card["metrics"]
    assert (metrics["test_images"], metrics["leaked"]["images"], version.predictions.count()) == (2, 2, 2)
    assert "2 test images are too like" in viewer.get(version.get_absolute_url()).text
    listed = admin.get(f"/models/snapshots/{version.snapshot_id}/leaks/").text
    assert "near-duplicate of train/cirrus/3-90.jpg" in listed and "same station and day" in listed


def test_a_test_folder_of_copies_is_refused(tmp_path):
    write_scenes(tmp_path / "train", range(8))
    write_scenes(tmp_path / "test", range(4), quality=60)
    with pytest.raises(InputError, match="Every picture in the test folder"):
        freeze(imported(tmp_path))


def test_a_fixed_cameras_view_on_another_day_is_no_leak(tmp_path):
    for day in range(1, 9):
        name = f"{'test' if day > 6 else 'train'}/{CLASSES[day % 2]}/202405{day:02}_120000.jpg"
        write(tmp_path / name, encoded(scene(day % 2), quality=80 + day))
    assert not freeze(imported(tmp_path, "Roof")).leaks.exists()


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
        freeze(imported(write_pictures(tmp_path, *paths)))
    assert cause in admin.post("/models/train/", {"dataset": "skies", "model": "mmfn", "seed": 0}).text
    assert not Job.objects.exists()


def test_too_many_folds_are_refused_before_anything_is_stored(dataset, admin):
    answer = admin.post("/api/v1/runs/", {"dataset": "frames", "model": "macnn", "folds": 9})
    assert "9 folds need" in answer.json()["detail"]
    assert not Snapshot.objects.exists() and not dataset.samples.exclude(side=None).exists()

"""The commands as users call them: in a process of their own, on a data folder that does not exist yet."""

import json
from datetime import date

import numpy as np
import pytest
import rasterio

from ml.synthetic.satellite import write_series
from tests.pictures import encoded, patterned, write, write_classes
from tests.system.server import manage


def document(data, *arguments):
    finished = manage(data, *arguments, "--json")
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_import_train_and_predict(data, tmp_path):
    folder = write_classes(tmp_path / "skies", ("cumulus", "cirrus"), days=6)
    write(folder / "notes.txt", "not a picture")
    rows = [f"2024-05-{day:02} {hour}:05,{hour + day}" for day in range(1, 7) for hour in (10, 11)]
    log = write(tmp_path / "log.csv", "\n".join(["time,temperature", *rows]))

    place = ["--station", "Tianjin", "--timezone", "Asia/Shanghai"]
    images = document(data, "import_images", folder, "--dataset", "skies", "--task", "sky", *place)
    assert (images["imported"], images["duplicates"], images["rejected"][0]["path"]) == (12, 0, "notes.txt")
    weather = document(data, "import_weather", log, "--station", "Tianjin")
    assert (weather["readings"][0]["time_utc"], weather["images_with_weather"]) == (
        "2024-05-01T02:05:00Z",
        12,
    )
    run = document(data, "train", "--dataset", "skies", "--model", "mmfn", "--preset", "quick")
    assert (run["metrics"]["accuracy"], run["metrics"]["weighted_f1"]) == (1, 1)

    predictions = document(data, "predict", "--model", run["model"], folder, "--weather", log)
    assert [one["label"] for one in predictions] == ["cirrus"] * 6 + ["cumulus"] * 6
    assert predictions[0]["path"] == str(folder / "cirrus/cam_20240501_110000.jpg")
    assert predictions[0]["weather_used"] == {"temperature_c": 12}
    blind = manage(data, "predict", "--model", run["model"], predictions[0]["path"])
    assert blind.stdout.startswith("cirrus") and "by sight alone" in blind.stderr


def test_remove_clouds(data, tmp_path):
    write_series(tmp_path, date(2024, 6, 30), size=48)
    target, mask, out = tmp_path / "2024-06-10.tif", tmp_path / "2024-06-10_mask.tif", tmp_path / "out"
    references = [tmp_path / "2024-05-21.tif", tmp_path / "2024-06-20.tif"]
    summary = document(
        data, "remove_clouds", target, "--references", *references, "--mask", mask, "--out", out
    )
    before, cloud, filled, spread = (
        rasterio.open(path).read() for path in (target, mask, out / "filled.tif", out / "uncertainty.tif")
    )
    cloud = cloud[0] > 0
    assert summary["filled_pixels"] == cloud.sum()
    assert np.array_equal(filled[:, ~cloud], before[:, ~cloud])
    assert filled[0, cloud].mean() == pytest.approx(before[0, ~cloud].mean(), abs=0.02)
    assert (spread[:, cloud] > 0).all()


def test_the_papers_experiment_from_a_folder_in_two_commands(data, tmp_path):
    write_series(tmp_path / "series", date(2024, 6, 30), size=48)
    assert len(document(data, "import_scenes", tmp_path / "series", "--site", "Fields")["added"]) == 5
    finished = manage(
        data, "cloud_experiment", "--site", "Fields", "--references", "2024-05-21", "--target", "2024-06-20"
    )
    rows = [line.split() for line in finished.stdout.splitlines() if "#" in line]
    assert [row[0] for row in rows] == ["SS#1"] * 3 + ["SM#1"] * 4
    assert all(0 < float(cell) <= 1 for row in rows for cell in row[-10:])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("import_images nowhere --dataset d --task sky", "nowhere does not exist"),
        ("import_weather nowhere.csv --station s", "nowhere.csv: No such file"),
        ("train --dataset nothing --model mmfn", "no dataset 'nothing'"),
        ("predict --model 7 a.jpg", "no model 7"),
        ("remove_clouds a.tif --references b.tif --out out", "a.tif"),
        ("remove_clouds a.tif --references b.tif --out out --scale 0", "scale must be"),
        ("import_scenes nowhere --site s", "nowhere does not exist"),
        ("cloud_experiment --site nowhere", "no site called nowhere"),
        (
            "remove_clouds a.tif --references b.tif c.tif --reference-masks m.tif --out out",
            "2 references but 1",
        ),
    ],
)
def test_bad_input_names_its_cause_without_a_traceback(data, arguments, cause):
    finished = manage(data, *arguments.split(), "--json")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert cause in finished.stderr and "Traceback" not in finished.stderr


def test_without_the_hub_training_fails_and_says_how_to_supply_weights(data, tmp_path):
    document(
        data, "import_images", write_classes(tmp_path / "frames"), "--dataset", "d", "--task", "sandstorm"
    )
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    finished = manage(data, "train", "--dataset", "d", "--model", "mmfn", **offline)
    assert finished.returncode == 1 and "set SKYSIFT_WEIGHTS_DIR" in finished.stderr


def test_an_endless_hub_timeout_still_asks_the_hub(data, tmp_path, web):
    manage(data, "import_images", write_classes(tmp_path / "frames"), "--dataset", "d", "--task", "sandstorm")
    hub = {"HF_ENDPOINT": web.url, "HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_ETAG_TIMEOUT": "9" * 9}
    finished = manage(data, "train", "--dataset", "d", "--model", "probe", **hub)
    assert "the download failed" in finished.stderr and "OverflowError" not in finished.stderr


def test_createsuperuser_works_on_a_new_folder(data):
    finished = manage(data, "createsuperuser", "--noinput", "--username", "chief", "--email", "")
    assert "created successfully" in finished.stdout


def test_import_check_and_export_labels(data, tmp_path):
    for number in range(20):
        write(
            tmp_path / f"in/{number}.png",
            encoded(patterned(number, ("cumulus", "cirrus")[number % 2]), "PNG"),
        )
    rows = [f"{number}.png,{'cirrus' if number % 2 or number == 4 else 'cumulus'}" for number in range(21)]
    document(data, "import_images", tmp_path / "in", "--dataset", "d", "--task", "sky")
    report = document(
        data, "import_labels", write(tmp_path / "l.csv", "\n".join(["file,label", *rows])), "--dataset", "d"
    )
    assert (report["labelled"], report["rejected"][0]["picture"]) == (20, "20.png")
    worst = document(data, "check_labels", "--dataset", "d")["likely_wrong"][0]
    assert (worst["path"], worst["label"], worst["rival"]) == ("4.png", "cirrus", "cumulus")

    export = ("export_labels", tmp_path / "out.json", "--dataset", "d", "--filter")
    assert "no filter 'lable'" in manage(data, *export, "lable=cumulus").stderr
    assert document(data, *export, "label=cumulus")["images"] == 9
    assert "File exists" in manage(data, *export, "").stderr
    assert len(json.loads((tmp_path / "out.json").read_text())) == 9

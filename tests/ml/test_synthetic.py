import csv
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image

from ml.synthetic.camera import write_camera
from ml.synthetic.satellite import add_clouds, write_series
from ml.synthetic.sky import write_sky_station
from ml.tasks import SKY

END = datetime(2025, 6, 14, 15, 29, 41, tzinfo=timezone(timedelta(hours=3)))
WRITERS = {
    "sky": lambda folder, seed: write_sky_station(folder, END, per_class=3, unlabelled=4, size=64, seed=seed),
    "camera": lambda folder, seed: write_camera(folder, END, 20, 12, size=(96, 54), seed=seed),
    "satellite": lambda folder, seed: write_series(folder, END.date(), size=64, seed=seed),
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory) -> Path:
    root = tmp_path_factory.mktemp("synthetic")
    for name, write in WRITERS.items():
        write(root / name, 0)
    return root


def taken_at(path: Path) -> datetime:
    return datetime.strptime(path.stem[4:], "%Y%m%d_%H%M%S").replace(tzinfo=UTC)


def pixels(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image) / 255


def nearest_reading(station: Path, picture: Path) -> dict[str, float]:
    rows = list(csv.DictReader((station / "weather.csv").read_text().splitlines()))
    gaps = [abs(datetime.fromisoformat(row.pop("time")) - taken_at(picture)).total_seconds() for row in rows]
    return {"gap_s": min(gaps)} | {name: float(value) for name, value in rows[np.argmin(gaps)].items()}


def mean_reading(station: Path, label: str, name: str) -> float:
    return np.mean([nearest_reading(station, path)[name] for path in (station / "images" / label).iterdir()])


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("name", WRITERS)
def test_the_seed_fixes_every_byte(demo, tmp_path, name):
    WRITERS[name](tmp_path / "same", 0)
    WRITERS[name](tmp_path / "different", 1)
    assert contents(tmp_path / "same") == contents(demo / name) != contents(tmp_path / "different")


@pytest.mark.parametrize("name", ["sky", "camera"])
def test_every_picture_has_a_reading_and_the_unlabelled_are_newest(demo, name):
    labelled, unlabelled = (list((demo / name).glob(f"images/{where}*.jpg")) for where in ("*/", ""))
    assert (
        max(map(taken_at, labelled)) < min(map(taken_at, unlabelled)) <= max(map(taken_at, unlabelled)) <= END
    )
    assert all(7 <= taken_at(path).hour < 17 for path in labelled)
    assert all(nearest_reading(demo / name, path)["gap_s"] <= 300 for path in labelled + unlabelled)


def test_each_sky_type_comes_on_several_days(demo):
    for key in SKY.class_keys:
        paths = list((demo / "sky/images" / key).iterdir())
        assert len(paths) == 3
        assert len({taken_at(path).date() for path in paths}) >= 2
        assert pixels(paths[0])[:4, :4].max() < 0.1


def test_clear_sky_is_bluer_than_overcast_and_storm_cloud_is_darker(demo):
    clear, overcast, storm = (
        np.array([pixels(path).mean(axis=(0, 1)) for path in (demo / "sky/images" / key).iterdir()])
        for key in ("clear_sky", "stratocumulus", "cumulonimbus")
    )
    assert (clear[:, 2] - clear[:, 0]).min() > 3 * (overcast[:, 2] - overcast[:, 0]).max()
    assert storm.mean() < overcast.mean() - 0.05


def test_the_weather_agrees_with_the_pictures(demo):
    sky, camera = demo / "sky", demo / "camera"
    assert (
        mean_reading(sky, "cumulonimbus", "humidity_pct")
        > mean_reading(sky, "clear_sky", "humidity_pct") + 25
    )
    assert (
        mean_reading(camera, "sandstorm", "wind_speed_ms")
        > mean_reading(camera, "other", "wind_speed_ms") + 5
    )


def test_the_camera_sequence_runs_from_clear_into_a_storm(demo):
    paths = sorted((demo / "camera/images").glob("*.jpg"))
    assert taken_at(paths[-1]) == END
    assert {taken_at(later) - taken_at(path) for path, later in pairwise(paths)} == {timedelta(minutes=5)}
    contrast = [pixels(path).mean(axis=2).std() for path in paths]
    assert min(contrast) < contrast[-1] < 0.6 * contrast[0]


def test_the_series_has_a_cloudy_middle_date(demo):
    cover = []
    for age in (40, 30, 20, 10, 0):
        stem = demo / "satellite" / str(date(2025, 6, 14) - timedelta(days=age))
        with rasterio.open(f"{stem}.tif") as scene, rasterio.open(f"{stem}_mask.tif") as mask:
            assert scene.descriptions == ("B02", "B03", "B04", "B05", "B08")
            assert (scene.res, scene.dtypes[0], scene.transform) == ((10, 10), "float32", mask.transform)
            assert scene.read(1)[mask.read(1) == 0].max() < 0.2
            cover.append(mask.read(1).mean())
    assert cover[0] == cover[3] == cover[4] == 0 < cover[1] < 0.1
    assert 0.25 < cover[2] < 0.4


def test_the_mask_covers_every_pixel_that_clouds_change():
    clear = np.full((5, 64, 64), 0.1)
    cloudy, mask = add_clouds(clear, 0.2, np.random.default_rng(0))
    assert np.array_equal(cloudy[:, ~mask], clear[:, ~mask])
    assert cloudy.min() < 0.05 < 0.3 < cloudy.max()

"""Scenes of several windows, which are made small here."""

import numpy as np
import pytest
from rasterio.windows import Window
from scipy import ndimage

from ml.cloud_removal import windows
from ml.cloud_removal.filling import fill_arrays
from ml.cloud_removal.scenes import Scene
from ml.cloud_removal.windows import Fill, blend, places_in

REFERENCE = np.random.default_rng(0).uniform(0.1, 0.4, (1, 64, 400)).astype(np.float32)
COLUMNS = np.broadcast_to(np.arange(400), (64, 400))
STRIPE = np.broadcast_to((np.arange(64) // 16 == 1)[:, None], (64, 400))
# The relation between the dates changes across the scene.
TRUTH = REFERENCE * (1 + COLUMNS / 200)


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(windows, "SIDE", 100)
    monkeypatch.setattr(windows, "MARGIN", 12)


@pytest.mark.parametrize("shape", [(1, 1), (100, 101), (333, 207)])
def test_cores_cover_the_scene_once_and_fills_blend_without_a_step(shape):
    places, covered, fills = places_in(shape, 4), np.zeros(shape), []
    for number, (core, window) in enumerate(places):
        covered[core.toslices()] += 1
        values = np.full((1, window.height * window.width), number % 2)
        fills.append((window, Fill.of(window, np.ones((window.height, window.width)), values, values + 1)))
    mean, deviation = blend(Window(0, 0, shape[1], shape[0]), 1, fills)
    assert (covered == 1).all()
    np.testing.assert_allclose(deviation, mean + 1, atol=1e-6)
    assert max(np.abs(np.diff(mean, axis=axis)).max(initial=0) for axis in (1, 2)) <= 1.01 / 24


def test_each_window_learns_its_own_relation():
    mean, _ = fill_arrays(np.where(STRIPE, np.nan, TRUTH), [REFERENCE])
    one_for_all = REFERENCE * 2 - TRUTH + (COLUMNS / 200 - 1) * REFERENCE.mean()
    assert np.abs(mean - TRUTH)[:, STRIPE].mean() < np.abs(one_for_all).mean() / 4


def test_an_overcast_window_learns_from_the_nearest_clear_one():
    truth = REFERENCE * np.where(COLUMNS < 150, 3, 2)
    mean, _ = fill_arrays(np.where(COLUMNS > 280, np.nan, truth), [REFERENCE])
    np.testing.assert_allclose(mean, truth, atol=0.005)


def test_an_overcast_window_is_no_surer_for_having_no_neighbours():
    random = np.random.default_rng(1)
    patches = ndimage.gaussian_filter(random.normal(size=(64, 400)), 3)
    truth = REFERENCE + 0.01 * patches / patches.std() * np.exp(np.sin(COLUMNS / 9))
    mean, deviation = fill_arrays(np.where(COLUMNS > 280, np.nan, truth), [REFERENCE])
    assert np.mean((np.abs(mean - truth) <= 1.96 * deviation)[..., 320:]) > 0.9


def test_a_reference_is_used_where_only_another_window_can_learn_it():
    cloud = STRIPE & (COLUMNS > 350)
    references = [np.where(cloud, np.nan, REFERENCE), np.where(cloud | (COLUMNS < 80), REFERENCE + 1, np.nan)]
    mean, _ = fill_arrays(np.where(cloud, np.nan, 2 * REFERENCE), references)
    np.testing.assert_allclose(mean, 2 * REFERENCE, atol=0.005)


def test_an_interrupted_run_resumes_unless_its_input_has_changed(write, fill, tmp_path):
    scenes = Scene(write("a.tif", TRUTH), write("mask.tif", STRIPE)), [Scene(write("b.tif", REFERENCE))]

    def interrupted():
        def stop(step):
            if len(list(tmp_path.glob("out/.unfinished/*/*.npz"))) >= 1:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            fill(*scenes, progress=stop)

    def finished():
        steps = []
        return fill(*scenes, progress=steps.append), [step.log for step in steps if "Resuming" in step.log]

    whole, _ = finished()
    interrupted()
    resumed, lines = finished()
    assert lines == ["Resuming: 1 of 4 windows are done"]
    np.testing.assert_allclose(resumed.filled, whole.filled, atol=1e-4)
    assert not (tmp_path / "out/.unfinished").exists()
    interrupted()
    write("a.tif", TRUTH * 2)
    doubled, lines = finished()
    assert not lines
    np.testing.assert_allclose(doubled.filled, whole.filled * 2, atol=1e-3)

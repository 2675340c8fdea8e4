import numpy as np
import pytest
from skimage.metrics import structural_similarity

from ml.cloud_removal.calibration import Calibration
from ml.cloud_removal.paper import rivals
from ml.cloud_removal.paper.experiment import cases_for, run_experiment
from ml.cloud_removal.paper.setting import set_up
from ml.cloud_removal.scenes import Scene
from ml.cloud_removal.scores import Comparison
from ml.cloud_removal.stack import open_stack
from ml.errors import InputError
from ml.progress import silent


def test_four_dates_give_the_papers_eight_cases():
    assert [case.name for case in cases_for(4)] == [
        "SS#1",
        "SM#1",
        "MS#2",
        "MS#3",
        "MS#4",
        "MM#2",
        "MM#3",
        "MM#4",
    ]


def test_time_interpolation_does_not_extrapolate():
    assert rivals.interpolation([-10, 30], np.array([[1.0, 5.0]])) == 2
    assert rivals.interpolation([10, 30], np.array([[1.0, 5.0]])) == 1


def test_scores_are_taken_under_the_holes_alone():
    truth, holes = np.random.default_rng(0).uniform(size=(1, 30, 30)), np.zeros((30, 30), bool)
    holes[10:20, 10:20] = True
    mean = np.where(holes, truth + np.where(np.arange(30) < 12, 0.3, 0.1), np.nan)
    similarity = structural_similarity(truth[0], np.where(holes, mean, truth)[0], data_range=1, full=True)[1]
    assert Comparison.under(holes, truth, mean, np.full_like(truth, 0.1)).scores() == pytest.approx(
        {"rmse": np.sqrt(0.2 * 0.09 + 0.8 * 0.01), "ssim": similarity[holes].mean(), "coverage95": 0.8}
    )


def test_each_case_sees_only_its_own_dates_and_bands(write):
    """Red is told by the first date's other band, and infrared by the second date's own."""
    first, second = np.random.default_rng(0).uniform(0.1, 0.5, (2, 2, 40, 40))
    target = Scene(write("t.tif", np.stack([first[1], second[1]]), descriptions=("B04", "B08")))
    references = [
        Scene(write("a.tif", first, descriptions=("red", "nir"))),
        Scene(
            write("b.tif", second[::-1] * 1e4 + 1000, descriptions=("B8", "B4")),
            calibration=Calibration(1e-4, -1000),
        ),
    ]
    with open_stack(target, references) as stack:
        figures, pictures = run_experiment(set_up(stack, [-10, 0], 0, silent))
    solved = {(row["case"], row["method"]): [one < 0.01 for one in row["rmse"]] for row in figures["scores"]}
    assert [solved[case, "gp"] for case in ("SS#1", "SM#1", "MS#2", "MM#2")] == [
        [False, False],
        [True, False],
        [False, True],
        [True, True],
    ]
    assert [solved["MM#2", method] for method in ("interpolation", "local")] == [[False, True], [True, True]]
    forest = next(
        row["rmse"] for row in figures["scores"] if (row["case"], row["method"]) == ("SM#1", "forest")
    )
    assert forest[0] < forest[1] / 4
    np.testing.assert_allclose(figures["correlations"], [[0, 0], [0, 1]], atol=0.08)
    assert set(pictures) == {"gp", "forest", "interpolation", "local"}


def test_too_little_common_ground_is_refused(site, write):
    cloudy = Scene(site.reference.path, write("most.tif", np.indices((32, 32))[0] > 4))
    with (
        open_stack(site.target, [cloudy]) as stack,
        pytest.raises(InputError, match="these have 160"),
    ):
        set_up(stack, [5], 0, silent)

from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn import metrics as reference
from sklearn.svm import SVC

from ml.networks.base import Block
from ml.progress import silent
from ml.tasks import SKY
from ml.training.calibration import fit_temperature
from ml.training.evaluation import evaluate
from ml.training.examples import Example
from ml.training.scores import difference
from ml.training.svm import Labelled, choose_svm


def scored(is_storm, shares, **columns):
    examples = [
        Example(
            Path(str(n)),
            label="sandstorm" if storm else "other",
            **{key: one[n] for key, one in columns.items()},
        )
        for n, storm in enumerate(is_storm)
    ]
    return evaluate(examples, [{"sandstorm": share, "other": 1 - share} for share in shares])


def test_curves_and_calibration_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    shares = random.random(3000)
    is_storm = random.random(3000) < shares
    metrics = scored(is_storm, shares)
    curves = metrics["curves"]
    assert curves["roc_area"] == pytest.approx(reference.roc_auc_score(is_storm, shares))
    flagged = shares >= curves["threshold"][100] - 5e-5
    assert curves["precision"][100] == pytest.approx(reference.precision_score(is_storm, flagged), abs=0.002)
    assert curves["recall"][100] == pytest.approx(reference.recall_score(is_storm, flagged), abs=0.002)
    assert metrics["calibration"]["brier"] == pytest.approx(2 * reference.brier_score_loss(is_storm, shares))
    assert (
        metrics["calibration"]["error"]
        < 0.03
        < 0.2
        < scored(is_storm, shares.round())["calibration"]["error"]
    )


def test_intervals_hold_the_true_accuracy_19_times_in_20():
    random, is_storm = np.random.default_rng(0), np.arange(80) % 2 == 0
    intervals = [
        scored(is_storm, is_storm ^ (random.random(80) > 0.9))["intervals"]["accuracy"] for _ in range(200)
    ]
    assert np.mean([low <= 0.9 <= high for low, high in intervals]) == pytest.approx(0.95, abs=0.035)


def test_frames_of_one_day_count_as_one_and_few_images_give_no_certainty():
    is_storm, is_wrong = np.arange(200) % 2 == 0, np.arange(200) < 40
    alone, by_day = (
        np.ptp(scored(is_storm, is_storm ^ is_wrong, **more)["intervals"]["accuracy"])
        for more in ({}, {"group": [str(n // 20) for n in range(200)]})
    )
    assert by_day > 3 * alone
    assert scored(is_storm[:4], is_storm[:4] * 1.0)["intervals"]["accuracy"][0] < 0.7


def test_a_rare_class_among_many_has_jeffreys_interval():
    labels = [key for key in SKY.class_keys for _ in range(5)]
    metrics = evaluate(
        [Example(Path(str(n)), label=key) for n, key in enumerate(labels)], [{key: 1} for key in labels]
    )
    assert metrics["per_class"]["mixed"]["intervals"]["recall"] == pytest.approx([0.62, 1], abs=0.05)


def test_stations_are_scored_apart_and_leaked_images_not_at_all():
    metrics = scored([1, 0, 1, 0, 1], [1, 0, 0, 0, 1], station="AABBB", is_leaked=[0, 0, 0, 0, 1])
    assert [(one["station"], one["accuracy"]) for one in metrics["stations"]] == [("A", 1), ("B", 0.5)]
    assert (metrics["accuracy"], metrics["leaked"]) == (0.75, {"images": 1, "accuracy_with_them": 0.8})


def test_a_difference_is_paired():
    truth = ["sandstorm", "other"] * 200
    first, second = (truth[1 : wrong + 1] + truth[wrong:] for wrong in (120, 108))
    accuracy = difference(truth, first, second, list(map(str, range(400))))["accuracy"]
    # Unpaired, three points on 400 images would be well within chance.
    assert accuracy["difference"] == pytest.approx(0.03) and 0.01 < accuracy["interval"][0] < 0.03


def test_weighted_scores_follow_the_ma_cnn_papers_equations():
    metrics = scored([1] * 4 + [0] * 6, [1, 1, 1, 0, 1, 1, 0, 0, 0, 0])
    assert metrics["classes"] == ["sandstorm", "other"]
    assert metrics["confusion"] == [[3, 1], [2, 4]]
    assert metrics["accuracy"] == pytest.approx(0.7)
    assert metrics["weighted_precision"] == pytest.approx(0.4 * 3 / 5 + 0.6 * 4 / 5)
    assert metrics["weighted_recall"] == pytest.approx(0.4 * 3 / 4 + 0.6 * 4 / 6)
    assert metrics["weighted_f1"] == pytest.approx(0.4 * 6 / 9 + 0.6 * 8 / 11)


def test_the_temperature_undoes_overconfidence():
    generator = np.random.default_rng(0)
    honest = generator.normal(size=(5000, 3)) * 1.5
    targets = np.array([generator.choice(3, p=row) for row in softmax(honest, axis=1)])
    assert fit_temperature(4 * honest, targets)[0] == pytest.approx(4, rel=0.07)


def test_a_few_right_answers_do_not_buy_certainty():
    temperature, _ = fit_temperature(np.eye(2)[[0, 1, 0, 1]], np.array([0, 1, 0, 1]))
    # The optimum solves ln(s) = 4 s / (1 + exp(s)), with s = 1 / temperature = 2.3065.
    assert softmax(np.array([1, 0]) / temperature)[0] == pytest.approx(0.9094, abs=0.001)


def rings(count, seed):
    """The class is in the second block's radius, and that block is tiny, as the weight box makes it."""
    generator = torch.Generator().manual_seed(seed)
    targets = torch.arange(count) % 2
    angles = torch.rand(count, generator=generator) * 2 * torch.pi
    signal = torch.stack([angles.cos(), angles.sin()], dim=1) * (1 + 2 * targets[:, None]) * 1e-3
    return (
        torch.cat([torch.randn(count, 2, generator=generator), signal], dim=1),
        targets.numpy(),
        list(map(str, range(count))),
    )


def test_the_svm_finds_a_faint_weather_signal_and_scores_as_scikit_learn_does():
    (features, targets, groups), (fresh, fresh_targets, _) = rings(200, 0), rings(200, 2)
    seen, blocks = Labelled(features, targets, groups), [Block("global", 2), Block("weather", 2)]
    choice = choose_svm(seen, Labelled(*rings(60, 1)), blocks, True, silent)
    svm = choice.fit(seen)
    assert choice.kernel_name == "rbf"
    assert (svm(fresh).argmax(dim=1).numpy() == fresh_targets).mean() > 0.95

    machine = SVC(C=choice.penalty, gamma=1.0).fit((features - svm.centre) * svm.scale, targets)
    expected = machine.decision_function((fresh - svm.centre) * svm.scale)
    np.testing.assert_allclose(svm(fresh)[:, 1], expected, atol=0.02)

import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn.svm import SVC

from ml.progress import silent
from ml.training.calibration import fit_temperature
from ml.training.evaluation import evaluate
from ml.training.svm import fit_svm


def test_weighted_scores_follow_the_ma_cnn_papers_equations():
    truth = ["sandstorm"] * 4 + ["other"] * 6
    predicted = ["sandstorm"] * 3 + ["other"] + ["sandstorm"] * 2 + ["other"] * 4
    metrics = evaluate(truth, predicted)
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
    return torch.cat([torch.randn(count, 2, generator=generator), signal], dim=1), targets.numpy()


def test_the_svm_finds_a_faint_weather_signal_and_scores_as_scikit_learn_does():
    (features, targets), (fresh, fresh_targets) = rings(200, 0), rings(200, 2)
    svm, description = fit_svm(features, targets, *rings(60, 1), ["global", "weather"], silent)
    assert description.startswith("rbf kernel")
    assert (svm.scores(fresh).argmax(dim=1).numpy() == fresh_targets).mean() > 0.95

    penalty = float(description.split("C = ")[1].split(",")[0])
    reference = SVC(C=penalty, gamma=1.0).fit((features - svm.centre) * svm.scale, targets)
    expected = reference.decision_function((fresh - svm.centre) * svm.scale)
    np.testing.assert_allclose(svm.scores(fresh)[:, 1], expected, atol=0.02)

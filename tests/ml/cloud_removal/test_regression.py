"""The paper's equations, against NumPy."""

import numpy as np
import pytest
import torch

from ml.cloud_removal.paper.regression import BandProcess, fit_bands
from ml.cloud_removal.paper.sampling import sample_size
from ml.progress import silent

SIGNAL, LENGTH, NOISE = 2.0, 1.5, 0.1


def kernel(a, b, signal=SIGNAL, length=LENGTH):
    return signal * np.exp(-((a[:, None] - b) ** 2).sum(axis=-1) / (2 * length**2))


def evidence(x, y, signal, length, noise):
    covariance = kernel(x, x, signal, length) + noise * np.eye(len(x))
    return (
        -(y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(covariance)[1] + len(x) * np.log(2 * np.pi))
        / 2
    )


def points(count):
    random = np.random.default_rng(count)
    x = random.normal(size=(count, 3))
    return x, np.sin(x).sum(axis=1) + random.normal(0, 0.2, count)


def process_on(x, y):
    process = BandProcess(torch.tensor(x), torch.tensor(y))
    process.set_logarithms(np.log([SIGNAL, LENGTH, NOISE]))
    return process


def test_kernel_is_equation_2():
    x = np.array([[0.0, 0.0], [3.0, 0.0]])
    matrix = process_on(x, np.zeros(2)).kernel(torch.tensor(x)).to_dense().detach()
    # 2 exp(-9 / (2 × 2.25)) = 2 / e²
    np.testing.assert_allclose(matrix, [[2, 0.27067057], [0.27067057, 2]], rtol=1e-7)


# Left alone, gpytorch approximates above 800 points.
@pytest.mark.parametrize("count", [15, 900])
def test_posterior_and_marginal_likelihood_are_exact(count):
    (x, y), (queries, _) = points(count), points(40)
    process = process_on(x, y)
    weights = np.linalg.solve(kernel(x, x) + NOISE * np.eye(count), kernel(x, queries))
    variance = SIGNAL - (weights * kernel(x, queries)).sum(axis=0) + NOISE

    mean, deviation = process.predict(torch.tensor(queries))

    np.testing.assert_allclose(mean, weights.T @ y, atol=1e-8)
    np.testing.assert_allclose(deviation**2, variance, atol=1e-8)
    assert process.log_marginal_likelihood().item() == pytest.approx(evidence(x, y, SIGNAL, LENGTH, NOISE))


def test_fitting_finds_a_maximum_of_the_marginal_likelihood():
    x, y = points(120)
    process = process_on(x, y)
    process.fit(lambda: None)
    best = np.array(process.hyperparameters)
    for change in (*np.eye(3) / 10, *-np.eye(3) / 10):
        assert evidence(x, y, *best * (1 + change)) < evidence(x, y, *best)
    assert best[2] ** 0.5 == pytest.approx(0.2, rel=0.25)


def test_each_band_is_predicted_in_its_own_units():
    x, y = points(60)
    model = fit_bands(x * 500 + 2000, np.column_stack([y, y * 1000 + 7]), ["a", "b"], silent)
    mean, deviation = model.predict(points(9)[0] * 500 + 2000)
    np.testing.assert_allclose(mean[:, 1], mean[:, 0] * 1000 + 7, rtol=1e-4)
    np.testing.assert_allclose(deviation[:, 1], deviation[:, 0] * 1000, rtol=1e-4)


def test_constant_bands_are_harmless():
    mean, deviation = fit_bands(np.ones((30, 2)), np.full((30, 1), 5.0), ["a"], silent).predict(
        np.ones((1, 2))
    )
    assert mean.item() == pytest.approx(5)
    assert deviation.item() < 0.01


@pytest.mark.parametrize(("clear", "size"), [(40, 40), (5000, 100), (50_000, 500), (10**8, 1000)])
def test_the_sample_is_one_percent_within_limits(clear, size):
    assert sample_size(clear) == size

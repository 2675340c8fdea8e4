"""What the default method does that a regression on single pixels cannot."""

import numpy as np
import pytest
import torch
from scipy import ndimage

from ml.cloud_removal.filling import fill_arrays
from ml.cloud_removal.local.process import JITTER, START, START_NOISE, Neighbourhoods, NeighbourProcess
from ml.synthetic.satellite import Farmland

NOISE = 0.002
CLOUD = np.hypot(*(np.indices((96, 96)) - 48)) < 20


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def ground(random):
    return Farmland(96, random).reflectance(0)


def errors(truth, references, random, cloud=CLOUD, seen=None):
    """Absolute errors and deviations under the cloud. The target is `seen`, or else the truth."""
    noise = random.normal(0, NOISE, truth.shape)
    mean, deviation = fill_arrays(
        np.where(cloud, np.nan, (truth if seen is None else seen) + noise), references
    )
    return np.abs(mean - truth - noise)[:, cloud], deviation[:, cloud]


def rms(values):
    return np.sqrt(np.mean(values**2))


def test_the_process_is_the_textbook_posterior_and_ignores_absent_neighbours(random):
    points = random.normal(0, [5, 5, 1, 1], (7, 4))
    apart = np.linalg.norm(points[:, None, :2] - points[:, :2], axis=2)
    unlike = ((points[:, None, 2:] - points[:, 2:]) ** 2).sum(axis=2)
    parts = zip(START["variances"], START["ranges"], (*START["likenesses"], np.inf), strict=True)
    kernel = sum(
        variance * np.exp(-apart / reach) / (1 + unlike / likeness) for variance, reach, likeness in parts
    )
    kernel += np.eye(7) * (START_NOISE + JITTER * sum(START["variances"]))
    expected = np.linalg.solve(kernel[:4, :4], kernel[:4, 5:]).T
    tensor, present = torch.tensor(points[None]).float(), torch.tensor([[1.0, 1, 1, 1, 0]])
    with torch.no_grad():
        weights, variance = NeighbourProcess().forward(
            Neighbourhoods(tensor[:, 5:], tensor[:, :5], None, present)
        )
    np.testing.assert_allclose(weights[0], np.pad(expected, ((0, 0), (0, 1))), atol=1e-4)
    np.testing.assert_allclose(
        variance[0, :, 0], (kernel[5:, 5:] - expected @ kernel[:4, 5:]).diagonal(), atol=1e-4
    )


def test_a_misregistered_reference_costs_nothing(ground, random):
    error, _ = errors(ndimage.shift(ground, (0, 0.6, -1.3), order=1, mode="nearest"), [ground], random)
    assert rms(error) < 1.1 * NOISE


def test_haze_is_carried_in_so_the_clouds_edge_has_no_seam(ground, random):
    haze = ndimage.gaussian_filter(random.normal(size=(96, 96)), 10)
    error, deviation = errors(ground + 0.02 * haze / haze.std(), [ground], random)
    depth = ndimage.distance_transform_edt(CLOUD)[CLOUD]
    assert rms(error[:, depth < 1.5]) < 1.5 * NOISE
    assert deviation[:, depth > 12].mean() > 1.5 * deviation[:, depth < 1.5].mean()


def test_uncertainty_follows_noise_that_varies_with_the_ground(ground, random):
    is_green = ground[4] > np.median(ground[4])
    error, deviation = errors(ground + is_green * random.normal(0, 0.02, ground.shape), [ground], random)
    assert np.median(deviation[:, is_green[CLOUD]]) > 3 * np.median(deviation[:, ~is_green[CLOUD]])
    assert 0.92 < np.mean(error <= 1.96 * deviation) < 0.985


def test_cloud_that_the_mask_missed_is_not_spread(ground, random):
    missed = np.zeros_like(CLOUD)
    missed[20:36, 30:66] = missed[80:, :20] = True
    error, _ = errors(ground, [ground], random, seen=np.where(missed, 0.6, ground))
    assert rms(error) < 1.5 * NOISE


def test_the_shadow_that_a_cloud_throws_past_its_mask_is_not_carried_deep(ground, random):
    shade = 1 - 0.3 * np.exp(-ndimage.distance_transform_edt(~CLOUD) / 2)
    error, _ = errors(ground, [ground], random, seen=ground * shade)
    depth = ndimage.distance_transform_edt(CLOUD)[CLOUD]
    assert rms(error[:, depth > 10]) < rms(error[:, depth < 1.5]) / 4


def test_uncertainty_grows_where_the_best_reference_is_cloudy(ground, random):
    hidden = CLOUD & (np.arange(96) < 48)
    poor = ground + random.normal(0, 0.03, ground.shape)
    error, deviation = errors(ground, [np.where(hidden, np.nan, ground), poor], random)
    assert np.median(deviation[:, hidden[CLOUD]]) > 3 * np.median(deviation[:, ~hidden[CLOUD]])
    assert np.mean((error <= 1.96 * deviation)[:, hidden[CLOUD]]) > 0.85
    assert np.median(error[:, ~hidden[CLOUD]]) < 1.5 * NOISE


@pytest.mark.parametrize("clear_pixels", [20, 60])
@pytest.mark.parametrize("is_flat", [False, True])
def test_the_least_that_is_accepted_gives_finite_results(random, clear_pixels, is_flat):
    reference = np.ones((1, 12, 12)) if is_flat else random.uniform(1, 2, (1, 12, 12))
    target = np.where(random.permutation(144).reshape(12, 12) < clear_pixels, 2 * reference, np.nan)
    mean, deviation = fill_arrays(target, [reference, reference])
    np.testing.assert_allclose(mean, 2 * reference, rtol=0.05)
    assert (deviation[np.isnan(target)] > 0).all()

"""The relation between the references and the target that holds across a window.

It is a sparse Gaussian process in weight space: linear in each pixel's 5×5 neighbourhood, which absorbs
misregistration and blur, plus an RBF kernel on the pixel itself through inducing points.
"""

import gpytorch
import numpy as np
import torch
from torch.nn import functional

from ml.cloud_removal.local.predictors import Predictors
from ml.device import on_device

SAMPLE_PIXELS = 20_000
CELL_SIDE = 8
# How many of the strongest components are read at 0, 1 and 2 pixels from the centre.
RING_COMPONENTS = (64, 20, 8)
RADIUS = len(RING_COMPONENTS) - 1
INDUCING_POINTS = 128
NEIGHBOUR_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))
# The weight of a pixel's own error beside that of its differences from its neighbours.
LEVEL_WEIGHT = 0.01
EVIDENCE_ROUNDS = 6
# The moments are summed in float32, so a smaller error or penalty than this share of them means nothing.
ROUNDING = 1e-6
BATCH_PIXELS = 2048


class Trend:
    """Fitted to `values` (pixels, bands) at the `usable` pixels."""

    def __init__(
        self, predictors: Predictors, values: torch.Tensor, usable: np.ndarray, random: np.random.Generator
    ) -> None:
        pixels = _sample_cells(usable, random)
        components, known = predictors.components[pixels], values[pixels]
        count = components.shape[1]
        rings = np.abs(np.indices((2 * RADIUS + 1,) * 2) - RADIUS).max(axis=0)
        taps = np.nonzero(np.arange(count)[:, None, None] < np.array(RING_COMPONENTS)[rings])
        # Half whitened: weak components count for more than their variance, but noise does not take over.
        self.kernel = gpytorch.kernels.RBFKernel(ard_num_dims=count).to(components).requires_grad_(False)
        strength = (components.var(dim=0) + 1e-3).sqrt()
        self.kernel.lengthscale = (strength * strength.sum()).sqrt()
        chosen = random.choice(len(pixels), min(INDUCING_POINTS, len(pixels)), False)
        self.inducing = components[torch.from_numpy(chosen)]
        own = self.kernel.forward(self.inducing, self.inducing).double()
        identity = torch.eye(len(own)).to(own)
        root = torch.linalg.cholesky(own + 1e-4 * identity)
        whitening = torch.linalg.solve_triangular(root, identity, upper=False).T.float()

        parts = [_patches(predictors, pixels, taps), predictors.missing[pixels]]
        parts.append(self.kernel.forward(components, self.inducing) @ whitening)
        widths = [part.shape[1] for part in parts]
        groups = np.concatenate([rings[taps[1:]], np.repeat([RADIUS + 1, RADIUS + 2], widths[1:])])
        links = _links(pixels, predictors.shape, components / self.kernel.lengthscale)
        features = torch.cat(parts, dim=1)
        weights, self.intercept = _solve(features, known, groups, links)
        self.error = float((features @ weights + self.intercept - known).std()) + 1e-6
        by_tap, self.shifts, by_point = weights.split(widths)
        self.point_weights = whitening @ by_point
        self.filters = weights.new_zeros(values.shape[1], count, *rings.shape)
        component, down, across = map(torch.from_numpy, taps)
        self.filters[:, component, down, across] = by_tap.T
        self.level, self.swing = known.mean(dim=0), known.std(dim=0) + 1e-6
        # The straight line through the same pixels, (components, bands).
        inputs, outputs = (one.cpu().numpy() for one in (components - components.mean(dim=0), known))
        self.slopes = np.linalg.lstsq(inputs, outputs, rcond=1e-4)[0]

    def __call__(self, predictors: Predictors) -> torch.Tensor:
        """(pixels, bands) for the whole window."""
        padded = functional.pad(predictors.picture, (RADIUS,) * 4, mode="replicate")
        picture = functional.conv2d(padded, self.filters)[0]
        curved = [
            self.kernel.forward(batch, self.inducing) @ self.point_weights
            for batch in predictors.components.split(BATCH_PIXELS)
        ]
        return torch.cat(curved) + picture.flatten(1).T + predictors.missing @ self.shifts + self.intercept


def _patches(predictors: Predictors, pixels: np.ndarray, taps: tuple[np.ndarray, ...]) -> torch.Tensor:
    """(pixels, taps), where a tap is a component, a row and a column of the neighbourhood."""
    (height, width), (component, down, across) = predictors.shape, taps
    steps = np.arange(-RADIUS, RADIUS + 1)
    rows = np.clip(pixels[:, None] // width + steps, 0, height - 1)
    columns = np.clip(pixels[:, None] % width + steps, 0, width - 1)
    around = predictors.components[rows[:, :, None] * width + columns[:, None]]
    return around.flatten(1)[:, np.ravel_multi_index((down, across, component), around.shape[1:])]


def _sample_cells(usable: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Usable pixels in random squares, so that most have their neighbours with them."""
    rows, columns = np.nonzero(usable)
    keys = random.random([side // CELL_SIDE + 1 for side in usable.shape])[
        rows // CELL_SIDE, columns // CELL_SIDE
    ]
    return np.flatnonzero(usable)[keys <= np.quantile(keys, min(1, SAMPLE_PIXELS / len(keys)))]


def _links(
    pixels: np.ndarray, shape: tuple[int, int], looks: torch.Tensor
) -> tuple[np.ndarray, torch.Tensor]:
    """For each step and sampled pixel, its neighbour's place in the sample and how alike the two look."""
    rows, columns = np.divmod(pixels, shape[1])
    own = np.arange(len(pixels))
    places = np.full((shape[0] + 1, shape[1] + 1), -1)
    places[rows, columns] = own
    others = np.stack([places[rows + down, columns + across] for down, across in NEIGHBOUR_STEPS])
    distances, exists = (looks[others] - looks).square().sum(dim=2), on_device(others >= 0)
    usual = distances[exists > 0].nanmedian().nan_to_num() + 1e-9
    return others, exists * (0.01 + (1 + distances / usual / 2) ** -2) / len(NEIGHBOUR_STEPS)


def _solve(
    features: torch.Tensor, values: torch.Tensor, groups: np.ndarray, links: tuple[np.ndarray, torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    """Weights and intercept by generalised least squares.

    Errors come in whole fields and patches of haze. Fitting mostly the differences between neighbours
    keeps one changed field from bending the trend, and leaves it to the local process.
    """
    columns = torch.cat([features, values], dim=1)
    means = columns.mean(dim=0)
    columns -= means
    others, likeness = links
    count, width = features.shape
    own = np.broadcast_to(np.arange(count), others.shape)
    ends = torch.as_tensor(np.stack([own, others % count]).reshape(2, -1), device=columns.device)
    adjacency = torch.sparse_coo_tensor(
        torch.cat([ends, ends.flip(0)], dim=1),
        likeness.flatten().repeat(2),
        (count, count),
        check_invariants=False,
    )
    degrees = adjacency @ columns.new_ones(count, 1) + LEVEL_WEIGHT
    moments = (columns.T @ (degrees * columns - adjacency @ columns)).double()
    weights = _most_evident((moments + moments.T) / 2, width, count, groups).float()
    return weights, means[width:] - means[:width] @ weights


def _most_evident(moments: torch.Tensor, width: int, count: int, groups: np.ndarray) -> torch.Tensor:
    """Weights under the prior variance of each group that maximises the marginal likelihood."""
    gram, cross, total = moments[:width, :width], moments[:width, width:], moments[width:, width:].trace()
    membership = torch.as_tensor(groups[:, None] == np.unique(groups)).to(gram)
    floor = ROUNDING * gram.diagonal().max() + 1e-9
    penalties = torch.ones(width).to(gram) * 1e-2 * gram.diagonal().mean() + floor
    for _ in range(EVIDENCE_ROUNDS):
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram + penalties.diag()))
        weights = inverse @ cross
        determined = (1 - penalties * inverse.diagonal()).clamp(min=0) @ membership
        error = (total - (weights * (2 * cross - gram @ weights)).sum()).clamp(min=ROUNDING * total)
        noise = error / (count - 1 - determined.sum()).clamp(min=1e-3)
        wanted = noise * (determined + 1e-3) / (weights.square().sum(dim=1) @ membership + 1e-12)
        penalties = membership @ wanted + floor
    return weights

"""The references of a window as one complete picture, whatever cloud they have themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional

from ml.cloud_removal.stack import clear_in, columns, members, patterns_of
from ml.device import on_device

SAMPLE_PIXELS = 12_000
MAX_COMPONENTS = 64
LOOKS = 12
# 0 would leave the looks as they are, and 1 give each the same variance.
WHITENING = 0.7
COMPLETION_ROUNDS = 15
# Of standardised bands. It keeps the covariance invertible when two references are alike.
JITTER = 1e-4


@dataclass(frozen=True)
class Predictors:
    """Pixels are in row order. Where no reference is clear, the nearest pixel with one stands in."""

    encoder: Encoder
    shape: tuple[int, int]
    components: torch.Tensor  # (pixels, components), strongest first
    missing: torch.Tensor  # (pixels, references), 1 where a reference is not clear
    patterns: np.ndarray  # (pixels,), the clear references as bits

    @property
    def picture(self) -> torch.Tensor:
        """The components as (1, components, rows, columns)."""
        return self.components.reshape(1, *self.shape, -1).permute(0, 3, 1, 2)

    @cached_property
    def points(self) -> torch.Tensor:
        """(pixels, 2 + looks): row, column, and the strongest components, scaled to a total variance of 1."""
        variances = self.encoder.variances[:LOOKS] + 1e-3
        stretch = np.sqrt(variances**-WHITENING / np.sum(variances ** (1 - WHITENING)))
        places = on_device(np.indices(self.shape, np.float32).reshape(2, -1).T)
        return torch.cat([places, self.components[:, :LOOKS] * on_device(stretch)], dim=1)

    @cached_property
    def oddness(self) -> torch.Tensor:
        """(pixels, 4): the size of the weak components, which hold change, at the pixel and around it."""
        count = self.components.shape[1]
        # Each column is the mean square of some whitened components.
        chosen = np.zeros((count, 3))
        chosen[count // 2 :, 0] = chosen[count // 4 : count // 2 + 1, 1] = chosen[count // 4 :, 2] = 1
        means = on_device(chosen / chosen.sum(axis=0) / self.encoder.variances[:, None])
        own = (self.components.square() @ means).sqrt_()
        of_surroundings = _blurred(self.picture).square_() @ means[:, 2:]
        around = _blurred(own[:, 2].reshape(1, 1, *self.shape))
        return torch.cat([own[:, :2], of_surroundings.sqrt_(), around], dim=1)


class Encoder:
    """A joint normal distribution of all the references' bands, and its principal components.

    A cloudy reference takes the value that the clear ones lead one to expect. For a linear model that
    equals leaving it out, so one fit serves every mix of references, with no seam between them.
    """

    def __init__(self, references: Sequence[np.ndarray], random: np.random.Generator) -> None:
        self.owners = np.repeat(np.arange(len(references)), [len(one) for one in references])
        patterns = patterns_of(references).ravel()
        # Some of each, so that a reference with little clear ground is not missed.
        drawn = [np.flatnonzero(clear_in(one)) for one in references]
        share = SAMPLE_PIXELS // len(references)
        pixels = np.unique(np.concatenate([random.choice(one, min(share, len(one)), False) for one in drawn]))
        values = columns(references, pixels).astype(np.float64)
        self.centre, self.scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        self.scale[self.scale == 0] = 1
        self._estimate((values - self.centre) / self.scale, patterns[pixels])
        variances, axes = np.linalg.eigh(self.covariance)
        self.axes = axes[:, ::-1][:, :MAX_COMPONENTS]
        self.variances = variances[::-1][:MAX_COMPONENTS].copy()

    def __call__(self, references: Sequence[np.ndarray]) -> Predictors:
        patterns = patterns_of(references)
        shape, unseen = patterns.shape, patterns == 0
        components = np.zeros((patterns.size, len(self.variances)), np.float32)
        for pattern, pixels in _groups(patterns.ravel()):
            if pattern:
                known, gain, _ = self._conditional(pattern)
                mapping = (self.axes[known] + gain @ self.axes[~known]) / self.scale[known, None]
                centre = (self.centre + self.mean * self.scale)[known].astype(np.float32)
                clear = [references[number] for number in members(pattern)]
                components[pixels] = (columns(clear, pixels) - centre) @ mapping.astype(np.float32)
        if unseen.any():
            nearest = ndimage.distance_transform_edt(unseen, return_distances=False, return_indices=True)
            components[unseen.ravel()] = components[np.ravel_multi_index(nearest[:, unseen], shape)]
        missing = np.stack([~clear_in(one).ravel() for one in references], axis=1)
        return Predictors(self, shape, on_device(components), on_device(missing), patterns.ravel())

    def lost_variance(self, patterns: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """(pixels, bands): what cloudy references add to the error of `slopes` (components, bands)."""
        by_band, (found, places) = self.axes @ slopes, np.unique(patterns, return_inverse=True)
        conditionals = map(self._conditional, found.tolist())
        lost = [
            (by_band[~known] * (spread @ by_band[~known])).sum(axis=0) for known, _, spread in conditionals
        ]
        return np.maximum(lost, 0)[places]

    def counterparts(self, slopes: np.ndarray) -> np.ndarray:
        """(references, components, bands): picks each reference's band that is most like a target band."""
        likeness = self.covariance @ self.axes @ slopes
        owned = self.owners == np.unique(self.owners)[:, None]
        return self.axes[np.where(owned[..., None], likeness, -np.inf).argmax(axis=1)].transpose(0, 2, 1)

    def _conditional(self, pattern: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The known bands, the gain from them to the others, and the covariance that the others keep."""
        known = (pattern >> self.owners & 1).astype(bool)
        across = self.covariance[np.ix_(known, ~known)]
        gain = np.linalg.solve(self.covariance[np.ix_(known, known)], across)
        return known, gain, self.covariance[np.ix_(~known, ~known)] - across.T @ gain

    def _estimate(self, values: np.ndarray, patterns: np.ndarray) -> None:
        """Mean and covariance of incomplete rows, by expectation-maximisation."""
        identity, groups = np.eye(values.shape[1]), list(_groups(patterns))
        self.mean, self.covariance = np.zeros(len(identity)), identity
        for _ in range(COMPLETION_ROUNDS if np.isnan(values).any() else 1):
            unexplained = np.zeros_like(identity)
            for pattern, rows in groups:
                known, gain, spread = self._conditional(pattern)
                expected = (values[np.ix_(rows, known)] - self.mean[known]) @ gain
                values[np.ix_(rows, ~known)] = self.mean[~known] + expected
                unexplained[np.ix_(~known, ~known)] += len(rows) * spread
            self.mean = values.mean(axis=0)
            centred = values - self.mean
            self.covariance = (centred.T @ centred + unexplained) / len(values) + JITTER * identity


def _blurred(picture: torch.Tensor) -> torch.Tensor:
    """(pixels, channels): the mean of each 5×5 square."""
    channels = picture.shape[1]
    box = picture.new_full((channels, 1, 5, 5), 1 / 25)
    return functional.conv2d(picture, box, padding=2, groups=channels)[0].flatten(1).T


def _groups(patterns: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    order = np.argsort(patterns, kind="stable")
    for pixels in np.split(order, np.flatnonzero(np.diff(patterns[order])) + 1):
        yield int(patterns[pixels[0]]), pixels

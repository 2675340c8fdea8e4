"""Fitting and filling one window. Pictures are float32 (bands, rows, columns), NaN where not clear."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ml.cloud_removal import simulation
from ml.cloud_removal.local.ground import Estimate, Ground
from ml.cloud_removal.local.neighbours import Neighbours
from ml.cloud_removal.local.novelty import Novelty
from ml.cloud_removal.local.predictors import Encoder
from ml.cloud_removal.local.process import Neighbourhoods, NeighbourProcess
from ml.cloud_removal.local.screening import fading, looks_like_ground, rim_trust
from ml.cloud_removal.local.spread import FOLDS, Spread
from ml.cloud_removal.local.trend import SAMPLE_PIXELS, Trend
from ml.cloud_removal.stack import Tile
from ml.device import best_device, on_device

TRIAL_PIXELS = 12_000
MAX_TRIALS = 4
FOLD_SIDE = 24
# Novelty is a rough guide, so it adds at most this many times the deviation that was learnt.
MOST_NOVEL = 1.2
# With more gaps than this in a window, pixels share their neighbours.
CROWDED_PIXELS = 30_000


class Trial(NamedTuple):
    """Groups of pixels in simulated cloud, as seen by a trend that did not learn from them."""

    ground: Ground
    groups: np.ndarray
    around: Neighbourhoods


class LocalModel:
    """Learns from `tile` where the target and a reference are clear, for gaps shaped like `gaps`."""

    def __init__(self, tile: Tile, gaps: np.ndarray, random: np.random.Generator) -> None:
        self.random, self.is_crowded = random, bool(gaps.sum() > CROWDED_PIXELS)
        self.encoder = Encoder(tile.references, random)
        known = tile.target[:, tile.clear].astype(np.float64)
        self.centre, self.scale = known.mean(axis=1), float(known.std(axis=1).mean()) or 1.0
        # Reflectance is not negative, unless the scene shows that it may be.
        self.lowest = np.minimum(known.min(axis=1), 0)
        # A few pixels can teach the networks deviations that mean nothing.
        self.widest = float(np.abs(known).max()) or 1.0
        self.brightness = float(np.abs(self.centre).max()) / self.scale or 1.0
        self._look_at(tile)
        self.training_pixels = int(self.sources.sum())
        cloud_size = simulation.size_like(gaps)
        trials = list(self._trials(cloud_size))
        self.ground = trials[-1].ground
        # Where the holes left a full sample, their trend is as good as a new one.
        if self.training_pixels < 3 * SAMPLE_PIXELS:
            self.ground = self._fit_trend(self.sources)
        self.process = self._fit_process(trials)
        trends = list(dict.fromkeys(one.ground.trend for one in trials))
        self.novelty = Novelty(self.ground, self.sources, trends, random)
        self.spread = self._fit_spread(trials, cloud_size / math.sqrt(self.training_pixels))

    def predict(self, tile: Tile, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean and standard deviation (bands, wanted pixels), in the tile learnt from or in another."""
        if tile is not self.tile:
            self._look_at(tile)
            self.ground = Ground(self.predictors, self.values, self.ground.trend)
        neighbours = Neighbours(self.predictors.points, self.sources, wanted, self.random)
        mean, deviation = np.empty((2, *self.values.shape), np.float32)
        for groups in neighbours.groups(self.is_crowded):
            estimate = self.ground.estimate(groups, self.ground.around(groups, neighbours), self.process)
            mean[groups.ravel()] = estimate.mean.cpu().numpy()
            deviation[groups.ravel()] = self.spread(estimate.clues).maximum(estimate.least).cpu().numpy()
        mean, deviation = mean[wanted.ravel()], deviation[wanted.ravel()]
        trust = rim_trust(self.ground.residuals, self.sources, tile.clear, self.random)
        kept = fading(neighbours.depths[wanted], trust)
        # What is not carried in may have been ground after all, so it counts as uncertainty.
        dropped = (1 - kept[:, None]) * (mean - self.ground.expected.cpu().numpy()[wanted.ravel()])
        mean = np.maximum(self.scale * (mean - dropped) + self.centre, self.lowest)
        novel = self.novelty.deviation(self.ground, np.flatnonzero(wanted)).cpu().numpy()
        novel = np.minimum(novel, MOST_NOVEL * deviation)
        deviation = self.scale * np.sqrt(deviation**2 + dropped**2 + novel**2)
        return mean.T, np.minimum(deviation, self.widest).T

    def _look_at(self, tile: Tile) -> None:
        self.tile, self.predictors = tile, self.encoder(tile.references)
        self.values = (on_device(tile.target).flatten(1).T - on_device(self.centre)) / self.scale
        self.sources = tile.clear & (self.predictors.patterns > 0).reshape(self.predictors.shape)
        if self.sources.any():
            self.sources = looks_like_ground(
                self.predictors, self.values, self.sources, self.brightness, self.random
            )

    def _fit_trend(self, pixels: np.ndarray) -> Ground:
        return Ground(self.predictors, self.values, Trend(self.predictors, self.values, pixels, self.random))

    def _trials(self, cloud_size: float) -> Iterator[Trial]:
        count = min(MAX_TRIALS, math.ceil(TRIAL_PIXELS / (simulation.SHARE * self.training_pixels)))
        for _ in range(count):
            holes = simulation.simulated_cloud(self.sources, cloud_size, self.random)
            ground = self._fit_trend(self.sources & ~holes)
            neighbours = Neighbours(self.predictors.points, self.sources & ~holes, holes, self.random)
            for groups in neighbours.groups(self.is_crowded, share=TRIAL_PIXELS / count / holes.sum()):
                yield Trial(ground, groups, ground.around(groups, neighbours))

    def _fit_process(self, trials: Sequence[Trial]) -> NeighbourProcess:
        # Groups differ in size, so each is stood for by its first member.
        firsts = [one.around._replace(members=one.around.members[:, :1]) for one in trials]
        residuals = torch.cat([one.ground.residuals[one.groups[:, :1]] for one in trials])
        process = NeighbourProcess().to(best_device())
        process.fit(Neighbourhoods(*map(torch.cat, zip(*firsts, strict=True))), residuals, self.random)
        return process

    def _fit_spread(self, trials: Sequence[Trial], coarseness: float) -> Spread:
        estimates = (one.ground.estimate(one.groups, one.around, self.process) for one in trials)
        tried = Estimate(*map(torch.cat, zip(*estimates, strict=True)))
        pixels = np.concatenate([one.groups.ravel() for one in trials])
        rows, columns = np.array(np.unravel_index(pixels, self.predictors.shape)) // FOLD_SIDE
        errors, folds = tried.mean - self.values[pixels], (2 * rows + columns) % FOLDS
        return Spread(tried.clues, errors, folds, coarseness, self.random)

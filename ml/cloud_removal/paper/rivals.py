"""What the paper's experiment compares: each predicts one band under the cloud."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from ml.cloud_removal.paper.regression import fit_bands
from ml.progress import silent

TREE_COUNTS = (50, 100, 200)
FEATURE_SHARES = (1 / 3, 2 / 3, 1)


def process(inputs: np.ndarray, outputs: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, deviation = fit_bands(inputs, outputs[:, None], [""], silent).predict(queries)
    return mean[:, 0], deviation[:, 0]


def forest(inputs: np.ndarray, outputs: np.ndarray, queries: np.ndarray, seed: int) -> np.ndarray:
    """The numbers of trees and of features for a split are those with the least out-of-bag error."""
    tried = []
    for features in sorted({max(1, round(share * inputs.shape[1])) for share in FEATURE_SHARES}):
        # Each size grows on from the last, so the grid costs no more than its largest forest.
        grown = RandomForestRegressor(
            max_features=features, oob_score=True, warm_start=True, random_state=seed
        )
        for trees in TREE_COUNTS:
            grown.set_params(n_estimators=trees).fit(inputs, outputs)
            tried.append((grown.oob_score_, list(grown.estimators_)))
    return np.mean([tree.predict(queries) for tree in max(tried, key=lambda one: one[0])[1]], axis=0)


def interpolation(days: Sequence[int], values: np.ndarray) -> np.ndarray:
    """`values` (pixels, dates) at day 0. With dates on one side only, it is the nearest of them."""
    return values @ [np.interp(0, days, unit) for unit in np.eye(len(days))]

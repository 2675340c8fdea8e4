"""How well a fill matches the truth under simulated cloud."""

from dataclasses import dataclass

import numpy as np
from skimage.metrics import structural_similarity

NORMAL_QUANTILE = 1.96
SSIM_SIDE = 7


@dataclass(frozen=True)
class Comparison:
    """Arrays are (bands, pixels), in reflectance. `similarity` is the SSIM around each pixel."""

    truth: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    similarity: np.ndarray

    @classmethod
    def under(
        cls, holes: np.ndarray, truth: np.ndarray, mean: np.ndarray, deviation: np.ndarray
    ) -> Comparison:
        """From pictures (bands, rows, columns). Only `holes` are read from `mean` and `deviation`."""
        # Real gaps have no truth. They take the same value in both pictures.
        whole = np.where(np.isnan(truth), np.nanmean(truth, axis=(1, 2), keepdims=True), truth)
        pictures = (
            np.pad(one.astype(np.float64), ((0, 0), *[(SSIM_SIDE,) * 2] * 2), "edge")
            for one in (whole, np.where(holes, mean, whole))
        )
        similarity = structural_similarity(
            *pictures, win_size=SSIM_SIDE, data_range=1, channel_axis=0, full=True
        )[1]
        inner = similarity[:, SSIM_SIDE:-SSIM_SIDE, SSIM_SIDE:-SSIM_SIDE]
        return cls(*(one[:, holes] for one in (truth, mean, deviation, inner)))

    @property
    def error(self) -> np.ndarray:
        return np.abs(self.mean - self.truth)

    def scores(self, band: int | slice = slice(None)) -> dict[str, float]:
        error = self.error[band]
        return {
            "rmse": float(np.sqrt(np.mean(error**2, dtype=np.float64))),
            "ssim": float(self.similarity[band].mean()),
            "coverage95": float(np.mean(error <= NORMAL_QUANTILE * self.deviation[band])),
        }


def correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    """None where it means nothing: with under three pairs, or values that do not vary."""
    if len(first) < 3 or not (np.ptp(first) > 0 and np.ptp(second) > 0):
        return None
    return float(np.corrcoef(first, second)[0, 1])

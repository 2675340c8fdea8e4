"""The paper's experiment: hide clear ground, and fill it from more and more dates and bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ml.cloud_removal.filling import fill_arrays
from ml.cloud_removal.paper import rivals
from ml.cloud_removal.paper.sampling import sample_size
from ml.cloud_removal.paper.setting import Setting
from ml.cloud_removal.scores import Comparison, correlation
from ml.cloud_removal.stack import columns
from ml.progress import Progress, Step, silent

PLOTTED_PIXELS = 1500


@dataclass(frozen=True)
class Case:
    """It reads the earliest `dates` references: the band to predict alone, or all their bands."""

    dates: int
    all_bands: bool

    @property
    def name(self) -> str:
        return f"{'M' if self.dates > 1 else 'S'}{'M' if self.all_bands else 'S'}#{self.dates}"


def cases_for(dates: int) -> list[Case]:
    several = [Case(count, all_bands) for all_bands in (False, True) for count in range(2, dates + 1)]
    return [Case(1, False), Case(1, True), *several]


def run_experiment(
    setting: Setting, seed: int = 0, progress: Progress = silent
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The figures, and each method's picture of the last case, in reflectance."""
    random, tile, holes = np.random.default_rng(seed), setting.tile, setting.holes
    clear = np.flatnonzero(setting.ground & ~holes)
    sample = random.choice(clear, sample_size(len(clear)), replace=False)
    cases, rows = cases_for(len(tile.references)), []
    for done, case in enumerate(cases):
        progress(Step(done / (len(cases) + 0.2), f"Case {case.name}"))
        fills = _fill(setting, case, sample, seed)
        if case == cases[-1]:
            fills["local"] = fill_arrays(tile.hiding(holes).target, tile.references, "local", seed)
        compared = {method: Comparison.under(holes, tile.target, *fill) for method, fill in fills.items()}
        for method, one in compared.items():
            scores = [one.scores(band) for band in range(len(tile.target))]
            rows.append(
                {
                    "case": case.name,
                    "method": method,
                    **{key: [band[key] for band in scores] for key in ("rmse", "ssim")},
                }
            )
    plotted = random.permutation(int(holes.sum()))[:PLOTTED_PIXELS]
    figures = {
        "bands": setting.bands,
        "training_pixels": len(sample),
        "clear_share": float(setting.ground.mean()),
        "hidden_pixels": int(holes.sum()),
        "correlations": [
            _by_band(tile.target[:, setting.ground], one[:, setting.ground]) for one in tile.references
        ],
        "scores": rows,
        "uncertainty": {method: _of_uncertainty(compared[method]) for method in ("gp", "local")},
        "points": {"truth": _listed(compared["gp"].truth[:, plotted])}
        | {method: _listed(one.mean[:, plotted]) for method, one in compared.items()}
        | {
            f"{method}_deviation": _listed(compared[method].deviation[:, plotted])
            for method in ("gp", "local")
        },
    }
    return figures, {method: np.where(holes, mean, tile.target) for method, (mean, _) in fills.items()}


def _fill(setting: Setting, case: Case, sample: np.ndarray, seed: int) -> dict[str, Sequence[np.ndarray]]:
    tile, holes, hidden = setting.tile, setting.holes, np.flatnonzero(setting.holes)
    references = tile.references[: case.dates]
    gp, deviation, forest, interpolated = np.zeros((4, *tile.target.shape))
    for band, truth in enumerate(tile.target):
        same_band = [one[band : band + 1] for one in references]
        pictures = references if case.all_bands else same_band
        task = columns(pictures, sample), truth.ravel()[sample], columns(pictures, hidden)
        gp[band, holes], deviation[band, holes] = rivals.process(*task)
        forest[band, holes] = rivals.forest(*task, seed)
        interpolated[band, holes] = rivals.interpolation(
            setting.days[: case.dates], columns(same_band, hidden)
        )
    unknown = np.zeros_like(deviation)
    return {"gp": (gp, deviation), "forest": (forest, unknown), "interpolation": (interpolated, unknown)}


def _of_uncertainty(compared: Comparison) -> dict[str, list]:
    coverage = [compared.scores(band)["coverage95"] for band in range(len(compared.truth))]
    return {"correlation": _by_band(compared.error, compared.deviation), "coverage95": coverage}


def _by_band(first: np.ndarray, second: np.ndarray) -> list[float | None]:
    return list(map(correlation, first, second, strict=True))


def _listed(values: np.ndarray) -> list[list[float]]:
    return values.astype(np.float64).round(5).tolist()

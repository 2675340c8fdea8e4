"""The charts of the paper's experiment, each for one band."""

from typing import Any

import numpy as np

from webapp.core.charts import Figure, Panel, axis, linked_panels
from webapp.satellite.charts import NODATA
from webapp.satellite.experiments import METHOD_TITLES, PICTURES
from webapp.satellite.models import Experiment

STYLES = {
    "gp": {"color": "#0072b2", "symbol": "circle"},
    "forest": {"color": "#e69f00", "symbol": "square"},
    "interpolation": {"color": "#8a8f98", "symbol": "x"},
    "local": {"color": "#009e73", "symbol": "diamond"},
}


def all_of(result: Experiment, band: int) -> dict[str, Figure]:
    figures = result.figures
    points = {name: np.array(values[band]) for name, values in figures["points"].items()}
    panels = [Panel(title, result.file_url(f"{name}.png")) for name, title in PICTURES.items()]
    pictures = linked_panels(panels, figures["size"], columns=3)
    pictures["layout"]["margin"]["r"] = 0
    # Or real cloud, which is transparent, would look like the simulated on a white page.
    pictures["layout"]["plot_bgcolor"] = NODATA
    return {
        "pictures": pictures,
        **{
            key: _by_case(figures["scores"], key, title, band)
            for key, title in (("rmse", "RMSE of reflectance"), ("ssim", "SSIM"))
        },
        "scatter": _scatter(points),
        "errors": _errors(points),
    }


def _by_case(rows: list[dict[str, Any]], key: str, title: str, band: int) -> Figure:
    own = {method: [row for row in rows if row["method"] == method] for method in METHOD_TITLES}
    traces = [
        _dots(method, [row["case"] for row in chosen], [row[key][band] for row in chosen], size=10)
        for method, chosen in own.items()
    ]
    values = axis(title, rangemode="tozero" if key == "rmse" else "normal")
    return _figure(traces, axis("Case"), values, scattermode="group", scattergap=0.45)


def _scatter(points: dict[str, np.ndarray]) -> Figure:
    truth = points["truth"]
    traces = [
        _dots(method, truth, points[method], size=4, opacity=0.5) for method in ("forest", "gp", "local")
    ]
    return _figure(
        [*traces, _line(truth.min(), truth.max(), 1, "Exact")],
        axis("True reflectance"),
        axis("Predicted reflectance"),
    )


def _errors(points: dict[str, np.ndarray]) -> Figure:
    deviations = {method: points[f"{method}_deviation"] for method in ("gp", "local")}
    traces = [
        _dots(method, values, np.abs(points[method] - points["truth"]), size=4, opacity=0.5)
        for method, values in deviations.items()
    ]
    limit = _line(0, max(values.max() for values in deviations.values()), 1.96, "95% limit")
    return _figure(
        [*traces, limit], axis("Standard deviation of reflectance"), axis("Absolute error of reflectance")
    )


def _dots(method: str, x: Any, y: Any, **marker: float) -> dict[str, Any]:
    place = {"x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()}
    return {**place, "mode": "markers", "name": METHOD_TITLES[method], "marker": STYLES[method] | marker}


def _line(start: float, end: float, slope: float, name: str) -> dict[str, Any]:
    ends = [float(start), float(end)]
    line = {"color": "#8a8f98", "dash": "dash", "width": 1.5}
    return {"x": ends, "y": [slope * one for one in ends], "mode": "lines", "name": name, "line": line}


def _figure(traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], **more: Any) -> Figure:
    return {
        "data": traces,
        "layout": {"height": 380, "xaxis": x, "yaxis": y, "legend": {"itemsizing": "constant"}, **more},
    }

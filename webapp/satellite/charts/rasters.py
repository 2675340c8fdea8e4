"""The charts of a result's page."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from ml.cloud_removal import preview
from ml.cloud_removal.terms import NDVI, UNCERTAINTY
from webapp.core.charts import LINE_COLOUR, Figure, Panel, axis, colour_bar, linked_panels, number
from webapp.satellite.charts import NODATA
from webapp.satellite.models import LAYERS, Reconstruction
from webapp.satellite.series import Point

FILLED_COLOUR = "#d55e00"
UNFILLED_GROUND = "rgba(138,143,152,0.25)"


def rasters(result: Reconstruction, view: str, band: int) -> Figure:
    """Before, after and one band's uncertainty. static/js/raster-viewer.js loads whatever part is in view."""
    target, calibration = result.target, result.target.calibration
    address = reverse("api:reconstruction-window", args=[result.pk])
    # The last is for the browser's cache: the pictures change with it.
    query = {"view": view, "band": band, "as": f"{calibration.offset},{calibration.scale}"}
    ramp = preview.deviation_ramp(result.path(UNCERTAINTY), calibration, band)
    keys = {"uncertainty": _key(ramp, colour_bar("Standard deviation of reflectance"))}
    if view == NDVI:
        below = {"orientation": "h", "x": 0.33, "y": -0.01, "yanchor": "top", "len": 0.45}
        keys["filled"] = _key(preview.NDVI_RAMP, colour_bar("NDVI", **below))
    figure = linked_panels(
        [Panel(title, trace=keys.get(layer)) for layer, title in LAYERS.items()],
        (target.width, target.height),
        3,
    )
    layout = figure["layout"]
    layout["margin"]["b"] = 50
    layout["meta"] |= {
        "size": [target.width, target.height],
        "sources": [f"{address}?{urlencode({'layer': layer, **query})}" for layer in LAYERS],
    }
    ground = {"type": "rect", "x0": 0, "y0": 0, "x1": target.width, "y1": target.height, "layer": "below"}
    layout["shapes"] = [
        {
            **ground,
            "xref": f"x{number(panel)}",
            "yref": f"y{number(panel)}",
            "fillcolor": colour,
            "line": {"width": 0},
        }
        for panel, colour in enumerate((NODATA, NODATA, UNFILLED_GROUND))
    ]
    return figure


def series(points: Sequence[Point]) -> Figure:
    def trace(chosen: Sequence[Point], value: str, **style: Any) -> dict[str, Any]:
        return {"x": [str(one.date) for one in chosen], "y": [getattr(one, value) for one in chosen], **style}

    clear, filled = (
        [one for one in points if bool(one.reconstruction) == wanted] for wanted in (False, True)
    )
    plain = {"mode": "lines", "hoverinfo": "skip", "showlegend": False, "line": {"width": 0}}
    band = {"fill": "tonexty", "fillcolor": "rgba(213,94,0,0.22)", "name": "95% interval", "showlegend": True}
    traces = [
        trace(points, "low", **plain),
        trace(points, "high", **plain | band),
        trace(points, "ndvi", **plain | {"line": {"width": 1.5, "color": LINE_COLOUR}}),
        trace(
            clear,
            "ndvi",
            name="Clear",
            mode="markers",
            marker={"size": 8, "color": LINE_COLOUR},
            hovertemplate="%{x}: %{y:.3f}<extra></extra>",
        ),
        trace(
            filled,
            "ndvi",
            name="Filled",
            mode="markers",
            marker={"size": 10, "color": FILLED_COLOUR, "symbol": "diamond"},
            text=[f"{one.low:.3f} to {one.high:.3f}" for one in filled],
            hovertemplate="%{x}: %{y:.3f} (%{text})<extra></extra>",
            customdata=[reverse("reconstruction", args=[one.reconstruction]) for one in filled],
        ),
    ]
    return {
        "data": traces,
        "layout": {"height": 320, "xaxis": axis("Date", type="date"), "yaxis": axis("NDVI")},
    }


def _key(ramp: preview.Ramp, bar: dict[str, Any]) -> dict[str, Any]:
    """A trace with no points, for its colour bar."""
    scale = [[stop / (len(ramp.colours) - 1), colour] for stop, colour in enumerate(ramp.colours)]
    marker = {"color": [ramp.low], "cmin": ramp.low, "cmax": ramp.high, "colorscale": scale, "colorbar": bar}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [None],
        "y": [None],
        "marker": marker | {"showscale": True},
    }

"""Cameras by position, in Web Mercator so that map tiles can lie beneath them."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from django.conf import settings

from webapp.core.charts import CLASS_COLOURS, LINE_COLOUR, Figure, axis
from webapp.monitoring.states import State

# By tone: the legend's name, a colour and a shape.
MARKERS = {
    "alarm": ("Sandstorm", CLASS_COLOURS["sandstorm"], "diamond"),
    "possible": ("Possible dust", "#e69f00", "triangle-up"),
    "sees": ("Seeing", LINE_COLOUR, "circle"),
    "blind": ("Cannot see", "#8a8f98", "circle-open"),
    "fault": ("Out of order", "#8a8f98", "x"),
}
MAX_LATITUDE = 85
LEAST_SIDE, TILES_ACROSS = 1 / 2000, 3
STEPS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 45, 90)


def positions(states: Sequence[State]) -> Figure | None:
    placed = [(one, *_projected(*one.camera.position)) for one in states if one.camera.position]
    if not placed:
        return None
    points = np.array([one[1:] for one in placed])
    # The chart is about twice as wide as it is high.
    centre, side = (
        (points.min(axis=0) + points.max(axis=0)) / 2,
        max(*np.ptp(points, axis=0) * (0.8, 1.4), LEAST_SIDE),
    )
    # Names would pile up where cameras stand close together. Hovering still gives them.
    is_near = (abs(points[:, None] - points) < side * np.array([0.25, 0.06])).all(axis=2)
    named = {one.camera for (one, _, _), near in zip(placed, is_near, strict=True) if near.sum() == 1}
    traces = [
        {
            "type": "scatter",
            "mode": "markers+text",
            "name": name,
            "x": [x for _, x, _ in own],
            "y": [y for _, _, y in own],
            # Plotly would take a tag in a name for markup.
            "text": [escape(one.camera.name, quote=False) * (one.camera in named) for one, _, _ in own],
            "hovertext": [f"{escape(one.camera.name, quote=False)}: {one.title}" for one, _, _ in own],
            "hoverinfo": "text",
            "textposition": "top center",
            "customdata": [one.camera.get_absolute_url() for one, _, _ in own],
            "marker": {"color": colour, "symbol": symbol, "size": 17 if tone == "alarm" else 12},
        }
        for tone, (name, colour, symbol) in reversed(MARKERS.items())
        if (own := [one for one in placed if one[0].tone == tone])
    ]
    step = next((one for one in STEPS if one >= side * 360 / 6), 90)
    longitude, latitude = (
        centre[0] * 360 - 180,
        math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * centre[1])))),
    )
    east, north = (round(one / step) * step + step * np.arange(-20, 21) for one in (longitude, latitude))
    east, north = east[abs(east) <= 180], north[abs(north) <= MAX_LATITUDE]
    x_axis = _degrees(
        "Longitude (°E)", east, [_projected(0, one)[0] for one in east.tolist()], centre[0], 2 * side
    )
    y_axis = _degrees(
        "Latitude (°N)", north, [_projected(one, 0)[1] for one in north.tolist()], centre[1], -side
    )
    layout = {"height": 420, "showlegend": True, "xaxis": x_axis, "yaxis": y_axis | {"scaleanchor": "x"}}
    return {
        "data": traces,
        "layout": layout | {"images": _tiles(float(centre[0]), float(centre[1]), float(side))},
    }


def _projected(latitude: float, longitude: float) -> tuple[float, float]:
    """From 0 to 1, with the origin in the north-west."""
    north = math.asinh(math.tan(math.radians(min(max(latitude, -MAX_LATITUDE), MAX_LATITUDE))))
    return float(longitude + 180) / 360, (1 - north / math.pi) / 2


def _degrees(
    title: str, degrees: np.ndarray, places: list[float], centre: float, side: float
) -> dict[str, Any]:
    ends = [float(centre - side / 2), float(centre + side / 2)]
    return axis(title, tickvals=places, ticktext=[f"{round(one, 2):g}" for one in degrees], range=ends)


def _tiles(x: float, y: float, side: float) -> list[dict[str, Any]]:
    zoom = max(math.floor(math.log2(TILES_ACROSS / side)), 0)
    count = 2**zoom

    def reach(centre: float, half: float) -> range:
        return range(
            max(math.floor((centre - half) * count), 0), min(math.ceil((centre + half) * count), count)
        )

    placed = {
        "xref": "x",
        "yref": "y",
        "sizex": 1 / count,
        "sizey": 1 / count,
        "sizing": "stretch",
        "layer": "below",
    }
    return [
        placed | {"source": _tile(zoom, column, row), "x": column / count, "y": row / count}
        for column in reach(x, side * 1.7)
        for row in reach(y, side * 0.6)
        if settings.MAP_TILES
    ]


def _tile(zoom: int, column: int, row: int) -> str:
    return settings.MAP_TILES.replace("{z}", str(zoom)).replace("{x}", str(column)).replace("{y}", str(row))

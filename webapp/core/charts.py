"""What Plotly figures share. Figures are plain dicts; static/js/charts.js themes and draws them.

A point whose `customdata` is an address opens it when clicked.
"""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any, NamedTuple

import numpy as np

from ml.tasks import CLASSES

Figure = dict[str, Any]

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
CLASS_COLOURS = {
    "cumulus": "#e69f00",
    "altocumulus": "#009e73",
    "cirrus": "#56b4e9",
    "clear_sky": "#0072b2",
    "stratocumulus": "#8a8f98",
    "cumulonimbus": "#cc79a7",
    "mixed": "#d9c927",
    "sandstorm": "#d55e00",
    "other": "#5f8fb4",
}
LINE_COLOUR = "#2f81d6"


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **options}


def clock_text(time: datetime, zone: tzinfo) -> str:
    """Plotly knows no zones, so it is given local clock times and the axis names the zone."""
    return f"{time.astimezone(zone):%Y-%m-%d %H:%M:%S}"


def on_the_clock(times: np.ndarray, zone: tzinfo) -> np.ndarray:
    """Seconds since 1970, in order, as the datetime64 that a clock in `zone` shows."""

    def offsets(some: np.ndarray) -> np.ndarray:
        first, last = (datetime.fromtimestamp(int(one), zone).utcoffset() for one in some[[0, -1]])
        # No zone changes its offset and changes back within a week.
        if len(some) == 1 or (first == last and some[-1] - some[0] < 7 * 86_400):
            return np.full(len(some), (first or timedelta()) // timedelta(seconds=1))
        return np.concatenate([offsets(half) for half in np.array_split(some, 2)])

    return (times + offsets(times) if len(times) else times).astype("int64").astype("datetime64[s]")


def number(index: int) -> str:
    """Plotly calls the first axes x and y, and the next x2 and y2."""
    return str(index + 1) if index else ""


def colour_bar(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title, "side": "right"}, "thickness": 12, "outlinewidth": 0, **options}


def class_shares(
    places: Sequence[Any],
    counts: np.ndarray,
    keys: Sequence[str],
    links: Sequence[str],
    x_axis: dict[str, Any],
) -> Figure:
    """Stacked bars from `counts` (places, classes). A bar leads to its place's link, with its class added."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    traces = [
        {
            "type": "bar",
            "name": CLASSES[key].title,
            "x": places,
            "y": shares[:, column].astype(float).round(4).tolist(),
            "hovertext": [f"{count:,.0f} frames" for count in counts[:, column]],
            "customdata": [f"{link}&outcome={key}" for link in links],
            "marker": {"color": CLASS_COLOURS[key]},
            "hovertemplate": f"{CLASSES[key].title}: %{{y:.0%}}, %{{hovertext}}<br>%{{x}}<extra></extra>",
        }
        for column, key in enumerate(keys)
    ]
    y_axis = axis("Share of assessed frames", tickformat=".0%", range=[0, 1], fixedrange=True)
    layout = {
        "height": 340,
        "barmode": "stack",
        "xaxis": x_axis,
        "yaxis": y_axis,
        "legend": {"traceorder": "normal"},
    }
    return {"data": traces, "layout": layout}


class Panel(NamedTuple):
    title: str
    picture: str | None = None
    trace: dict[str, Any] | None = None


def linked_panels(panels: Sequence[Panel], size: tuple[float, float], columns: int) -> Figure:
    """Pictures and traces in a grid that zoom together, in pixels from the top left."""
    (width, height), rows = size, math.ceil(len(panels) / columns)
    traces = []
    layout: dict[str, Any] = {
        "grid": {"rows": rows, "columns": columns, "pattern": "independent", "xgap": 0.02, "ygap": 0.1},
        "margin": {"l": 0, "r": 100, "t": 30, "b": 4},
        "meta": {"aspect": columns * width / (rows * height) / (1.05 if rows > 1 else 1)},
        "showlegend": False,
        "annotations": [],
        "images": [],
    }
    for index, (title, picture, trace) in enumerate(panels):
        x, y = f"x{number(index)}", f"y{number(index)}"
        # Plotly draws no panel that has no trace.
        traces.append({**(trace or {"type": "scatter", "x": [], "y": []}), "xaxis": x, "yaxis": y})
        hidden = {"visible": False, "constrain": "domain"}
        x_link, y_link = ({"matches": "x"}, {"matches": "y"}) if index else ({}, {"scaleanchor": "x"})
        layout[f"xaxis{number(index)}"] = {**hidden, **x_link, "range": [0, width]}
        layout[f"yaxis{number(index)}"] = {**hidden, **y_link, "range": [height, 0]}
        above = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0, "y": 1, "yanchor": "bottom"}
        layout["annotations"].append({**above, "text": title, "showarrow": False, "font": {"size": 14}})
        if picture:
            placed = {"xref": x, "yref": y, "x": 0, "y": 0, "sizex": width, "sizey": height}
            layout["images"].append({**placed, "source": picture, "sizing": "stretch", "layer": "below"})
    return {"data": traces, "layout": layout}

"""One camera through time."""

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from typing import Any

import numpy as np

from ml.monitoring.events import Rule
from ml.tasks import CLASSES, TASKS
from webapp.core.charts import CLASS_COLOURS, LINE_COLOUR, Figure, axis, clock_text, number, on_the_clock
from webapp.monitoring.models import Camera
from webapp.monitoring.models.frames import outcome_title
from webapp.monitoring.series import Series, weather_series
from webapp.monitoring.spans import Span
from webapp.weather.variables import MEASURES, PRESSURES, as_shown

GREY, STORM = "#8a8f98", CLASS_COLOURS["sandstorm"]
HOUR = 3600
NOT_ASSESSED, BELOW_AXIS = "Not assessed", -0.1
PROBABILITY_AXIS = axis(
    "Probability of sandstorm", tickvals=[0, 0.25, 0.5, 0.75, 1], tickformat=".0%", range=[-0.17, 1.05]
)
Trace = dict[str, Any]


def clocks(times: np.ndarray, zone: tzinfo) -> np.ndarray:
    return np.datetime_as_string(on_the_clock(times, zone))


def history(camera: Camera, span: Span, series: Series, zone: tzinfo, wind_unit: str) -> Figure:
    """What the camera saw, above the station's wind, humidity and pressure."""
    figure = observations(camera, span, series, zone)
    weather, layout = _weather(camera, span, zone, wind_unit), figure["layout"]
    heights = np.array([260, *[110] * len(weather)])
    tops = 1 - (heights.cumsum() - heights) / heights.sum()
    for index, (title, trace) in enumerate(weather, 1):
        figure["data"].append({**trace, "yaxis": f"y{number(index)}"})
        layout[f"yaxis{number(index)}"] = axis(title, nticks=4)
    for index, (top, height) in enumerate(zip(tops, heights, strict=True)):
        gap = 22 * (index < len(weather))
        layout[f"yaxis{number(index)}"]["domain"] = [max(top - (height - gap) / heights.sum(), 0), top]
    layout["xaxis"]["anchor"], layout["height"] = f"y{number(len(weather))}", int(heights.sum()) + 90
    return figure


def observations(camera: Camera, span: Span, series: Series, zone: tzinfo) -> Figure:
    times = clocks(series.times, zone)
    # A point that stands for many frames leads to a closer look at them.
    closer = span.name if not series.step else "6h" if camera.interval_s >= 10 else "1h"
    links = np.array(
        [f"{camera.get_absolute_url()}?span={closer}&at={int(one)}" for one in series.times], dtype=str
    )
    outcomes = np.array(series.outcomes, dtype=str)
    unseen = ~np.isin(outcomes, list(CLASSES))
    if camera.watches_for_storms:
        traces, y_axis = _probabilities(camera, series, times, links), dict(PROBABILITY_AXIS)
    else:
        keys = TASKS[camera.task].class_keys
        traces = [_sky_type(key, outcomes == key, series, times, links) for key in keys]
        order = [*(CLASSES[key].title for key in keys), NOT_ASSESSED]
        y_axis = axis("Sky type", type="category", categoryarray=order, range=[len(order) - 0.5, -0.5])
    reasons = [outcome_title(one) for one in outcomes[unseen]]
    level = BELOW_AXIS if camera.watches_for_storms else NOT_ASSESSED
    traces.append(
        not_assessed(times[unseen].tolist(), reasons, level) | {"customdata": links[unseen].tolist()}
    )
    x_axis = axis(
        f"Time ({zone})", type="date", range=[clock_text(one, zone) for one in (span.start, span.end)]
    )
    layout = {"height": 340, "xaxis": x_axis, "yaxis": y_axis, "showlegend": camera.watches_for_storms}
    return {"data": traces, "layout": layout}


def not_assessed(places: Sequence[Any], reasons: Sequence[str], level: float | str) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": NOT_ASSESSED,
        "x": places,
        "y": [level] * len(places),
        "text": reasons,
        "marker": {"symbol": "line-ns-open", "color": GREY, "size": 9},
        "hovertemplate": "%{text}<br>%{x}<extra></extra>",
    }


def shapes(rule: Rule, stretches: Iterable[tuple[Any, Any]]) -> list[dict[str, Any]]:
    """The two thresholds, and a shade over each event."""
    level = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "line": {"color": GREY, "dash": "dot", "width": 1},
    }
    shade = {"type": "rect", "y0": 0, "y1": 1, "fillcolor": STORM, "opacity": 0.2, "line": {"color": STORM}}
    label = {"textposition": "start", "font": {"size": 10}}
    return [
        *(
            level | {"y0": value, "y1": value, "label": label | {"text": text}}
            for text, value in (("Opens", rule.open_at), ("Closes", rule.close_at))
        ),
        *(shade | {"x0": start, "x1": end, "layer": "below"} for start, end in stretches),
    ]


def _probabilities(camera: Camera, series: Series, times: np.ndarray, links: np.ndarray) -> list[Trace]:
    # A line must not bridge a time without frames.
    gaps = np.flatnonzero(np.diff(series.times) > max(camera.patience.total_seconds(), series.step)) + 1
    lines = {"Probability": series.values}
    if series.peaks is not None:
        lines = {"Highest": series.peaks, "Mean": series.values}
    return [
        {
            "type": "scatter",
            "mode": "lines+markers" if len(times) < 400 or len(gaps) > 20 else "lines",
            "name": name,
            "x": np.insert(times, gaps, times[gaps]).tolist(),
            "y": _listed(np.insert(values, gaps, np.nan)),
            "customdata": np.insert(links, gaps, "").tolist(),
            "line": {"color": LINE_COLOUR if name == "Mean" else STORM, "width": 1.5},
            "marker": {"size": 4},
            "hovertemplate": f"{name}: %{{y:.0%}}<br>%{{x}}<extra></extra>",
        }
        for name, values in lines.items()
    ]


def _sky_type(key: str, rows: np.ndarray, series: Series, times: np.ndarray, links: np.ndarray) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": CLASSES[key].title,
        "x": times[rows].tolist(),
        "y": [CLASSES[key].title] * int(rows.sum()),
        "text": _listed(series.values[rows]),
        "customdata": links[rows].tolist(),
        "marker": {"color": CLASS_COLOURS[key], "size": 9},
        "hovertemplate": "%{y}, %{text:.0%}<br>%{x}<extra></extra>",
    }


def _weather(camera: Camera, span: Span, zone: tzinfo, wind_unit: str) -> list[tuple[str, Trace]]:
    found = weather_series(camera.station, span.start, span.end)
    pressure = next((name for name in PRESSURES if name in found), "")
    panels = []
    for name in (
        name for name in ("wind_speed_ms", "humidity_pct", pressure, "visibility_m") if name in found
    ):
        (seconds, values), (factor, unit) = found[name], as_shown(name, wind_unit)
        steps, times = np.diff(seconds), clocks(seconds, zone)
        gaps = np.flatnonzero(steps > max(4 * np.median(steps) if len(steps) else 0, HOUR)) + 1
        trace = {
            "type": "scatter",
            "mode": "lines" if len(times) > 100 else "lines+markers",
            "name": MEASURES[name].title,
            "showlegend": False,
            "x": np.insert(times, gaps, times[gaps]).tolist(),
            "y": _listed(np.insert(values * factor, gaps, np.nan)),
            "line": {"color": LINE_COLOUR, "width": 1.5},
            "marker": {"size": 4},
            "hovertemplate": f"%{{y:.1f}} {unit}<br>%{{x}}<extra></extra>",
        }
        panels.append((f"{MEASURES[name].title.replace(' ', '<br>')}<br>({unit})", trace))
    return panels


def _listed(values: np.ndarray) -> list[float | None]:
    return [None if one != one else one for one in values.astype(float).round(3).tolist()]

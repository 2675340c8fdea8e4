from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from django.urls import reverse

from ml.tasks import CLASSES, SANDSTORM
from webapp.accounts.models import User
from webapp.core.charts import CLASS_COLOURS, Figure, axis, clock_text
from webapp.monitoring.boards import Board
from webapp.weather.zones import zone_named

TIMELINE_IMAGES = 2000
SPANS_IN_HOURS = (6, 24)
IMAGES_WORTH_A_SPAN = 24


class Point(NamedTuple):
    id: int
    label: str
    probabilities: dict[str, float]
    time: datetime
    zone: str | None


def timeline(board: Board, user: User) -> Figure | None:
    """The newest predictions: the probability of a sandstorm, or the sky type. None if no time is known."""
    columns = ("id", "label", "probabilities", "sample__captured_at", "sample__station__timezone")
    rows = board.newest_timed(TIMELINE_IMAGES).values_list(*columns)
    points = [Point(*row) for row in rows]
    if not points:
        return None
    zones = {point.zone for point in points}
    zone = user.zone_at(zone_named((len(zones) == 1 and zones.pop()) or "") or UTC)
    is_storm = board.dataset.task == SANDSTORM.key
    traces = [
        _trace(key, [one for one in points if one.label == key], zone, is_storm) for key in board.counts
    ]
    y_axis = (
        axis("Probability of sandstorm", tickformat=".0%", range=[-0.06, 1.06])
        if is_storm
        else axis(
            "Sky type", categoryarray=[CLASSES[key].title for key in board.counts], autorange="reversed"
        )
    )
    spans = [{"count": hours, "step": "hour", "label": f"{hours} h"} for hours in SPANS_IN_HOURS]
    selector = {"buttons": [*spans, {"step": "all", "label": "All"}], "x": 0, "y": 1.04}
    x_axis = axis(f"Time ({zone})", rangeselector=selector, **_opening_range(points, zone))
    return {
        "data": traces,
        "layout": {"height": 340, "xaxis": x_axis, "yaxis": y_axis, "showlegend": False},
    }


def _opening_range(newest_first: Sequence[Point], zone: tzinfo) -> dict[str, list[str]]:
    """A busy camera opens on its last hours, and any other on all that it has."""
    times = [point.time for point in newest_first[:IMAGES_WORTH_A_SPAN]]
    for span in (timedelta(hours=hours) for hours in SPANS_IN_HOURS):
        if len(times) == IMAGES_WORTH_A_SPAN and times[0] - times[-1] <= span:
            end = times[0] + span / 50
            return {"range": [clock_text(end - span, zone), clock_text(end, zone)]}
    return {}


def _trace(key: str, points: Sequence[Point], zone: tzinfo, is_storm: bool) -> dict[str, Any]:
    title, address = CLASSES[key].title, reverse("prediction", args=[0]).replace("/0/", "/{}/")
    return {
        "type": "scatter",
        "mode": "markers",
        "name": title,
        "x": [clock_text(one.time, zone) for one in points],
        "y": [one.probabilities["sandstorm"] if is_storm else title for one in points],
        "text": [f"{one.probabilities[key]:.0%}" for one in points],
        "customdata": [address.format(one.id) for one in points],
        "hovertemplate": f"{title}, %{{text}}<br>%{{x}}<extra></extra>",
        "marker": {
            "color": CLASS_COLOURS[key],
            "size": 9,
            "symbol": "diamond" if key == "sandstorm" else "circle",
        },
    }


def class_mix(board: Board) -> Figure:
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": list(board.counts.values()),
        "y": [CLASSES[key].title for key in board.counts],
        "customdata": [f"{board.url}?label={key}#pictures" for key in board.counts],
        "marker": {"color": [CLASS_COLOURS[key] for key in board.counts]},
        "texttemplate": "%{x:,}",
        "textposition": "outside",
        "cliponaxis": False,
        "hovertemplate": "%{x:,} images of %{y}<br>Click to see them<extra></extra>",
    }
    layout = {
        "height": 90 + 30 * len(board.counts),
        "margin": {"l": 10, "r": 40, "t": 10, "b": 10},
        "xaxis": axis("Images", fixedrange=True, rangemode="nonnegative"),
        "yaxis": {"autorange": "reversed", "fixedrange": True},
    }
    return {"data": [trace], "layout": layout}

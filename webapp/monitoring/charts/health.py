from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np
from django.urls import reverse

from ml.tasks import TASKS
from webapp.core.charts import Figure, axis, class_shares
from webapp.monitoring.health import Check, Sums
from webapp.monitoring.judges import Judge

LINES = ("#2f81d6", "#cc79a7", "#009e73", "#e69f00")
Point = tuple[date, float, int]


def confidence(task: str, sums: dict[tuple[int, date], Sums]) -> Figure:
    points = defaultdict(list)
    for (model_id, day), one in sums.items():
        points[model_id].append((day, one.confidence or 0, one.frames))
    return _by_model(task, points, 1, "Mean confidence", "Day (UTC)")


def class_mix(task: str, sums: dict[tuple[int, date], Sums]) -> Figure:
    counts: dict[date, Any] = defaultdict(int)
    for (_, day), one in sums.items():
        counts[day] += one.counts
    places, links = list(map(str, counts)), [_pictures(task, day, 1) for day in counts]
    x_axis = axis("Day (UTC)", type="date", tickformat="%d %b")
    return class_shares(places, np.array(list(counts.values())), TASKS[task].class_keys, links, x_axis)


def agreement(task: str, checks: Sequence[Check]) -> Figure:
    weeks, points = defaultdict(list), defaultdict(list)
    for one in checks:
        weeks[one.model_id, one.time.date() - timedelta(days=one.time.weekday())].append(one.agrees)
    for (model_id, monday), verdicts in weeks.items():
        points[model_id].append((monday, float(np.mean(verdicts)), len(verdicts)))
    return _by_model(task, points, 7, "Agreement with labels", "Week from (UTC)", "&is_labelled=true")


def _by_model(
    task: str, points: dict[int, list[Point]], days: int, measure: str, unit: str, narrowed: str = ""
) -> Figure:
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": Judge.numbered(model_id).title,
            "x": [str(day) for day, _, _ in own],
            "y": [round(value, 4) for _, value, _ in own],
            "text": [count for _, _, count in own],
            "customdata": [_pictures(task, day, days) + narrowed for day, _, _ in own],
            "line": {"color": LINES[index % len(LINES)]},
            "marker": {"symbol": index, "size": 6},
            "hovertemplate": "%{y:.0%} over %{text:,} pictures<br>%{x}<extra></extra>",
        }
        for index, (model_id, own) in enumerate(points.items())
    ]
    y_axis = axis(measure, tickformat=".0%", range=[0, 1.04], fixedrange=True)
    x_axis = axis(unit, type="date", tickformat="%d %b")
    return {"data": traces, "layout": {"height": 340, "showlegend": True, "xaxis": x_axis, "yaxis": y_axis}}


def _pictures(task: str, day: date, days: int) -> str:
    start = datetime.combine(day, time(), UTC)
    return f"{reverse('frames')}?task={task}&since={start:%FT%TZ}&until={start + timedelta(days):%FT%TZ}"

from datetime import tzinfo

import numpy as np

from webapp.core.charts import LINE_COLOUR, Figure, axis, number, on_the_clock
from webapp.weather.blocks import Block, present
from webapp.weather.variables import MEASURES

MAX_POINTS = 3000


def history(readings: Block, zone: tzinfo) -> Figure:
    """One panel for each variable that was measured, on a shared time axis."""
    shown = readings.take(slice(None, None, len(readings.times) // (MAX_POINTS + 1) + 1))
    times = np.datetime_as_string(on_the_clock(shown.times.astype("datetime64[s]").astype(int), zone))
    names = [name for name in MEASURES if name in shown.columns]
    traces = [
        {
            "type": "scatter",
            "mode": "markers"
            if name == "wind_direction_deg"
            else "lines"
            if len(times) > 200
            else "lines+markers",
            "name": MEASURES[name].title,
            "x": times[rows].tolist(),
            "y": shown.columns[name][rows].tolist(),
            "yaxis": f"y{number(index)}",
            "line": {"color": LINE_COLOUR, "width": 1.5},
            "marker": {"color": LINE_COLOUR, "size": 4},
        }
        for index, name in enumerate(names)
        for rows in [present(shown.columns[name])]
    ]
    layout = {
        "height": 60 + 120 * len(names),
        "showlegend": False,
        "grid": {"rows": max(len(names), 1), "columns": 1, "ygap": 0.15},
        "xaxis": axis(f"Time ({zone})"),
    }
    for index, name in enumerate(names):
        title = MEASURES[name].title.replace(" ", "<br>")
        layout[f"yaxis{number(index)}"] = axis(f"{title}<br>({MEASURES[name].unit})", nticks=4)
    return {"data": traces, "layout": layout}

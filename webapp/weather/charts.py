from collections.abc import Sequence

from webapp.core.charts import LINE_COLOUR, Figure, axis, clock_text, number
from webapp.weather.models import Reading, Station
from webapp.weather.variables import VARIABLES


def history(station: Station, readings: Sequence[Reading]) -> Figure:
    """One panel for each variable that was measured, on a shared time axis."""
    times = [clock_text(reading.time_utc, station.display_zone) for reading in readings]
    series = {name: [getattr(reading, name) for reading in readings] for name in VARIABLES}
    names = [name for name, values in series.items() if any(value is not None for value in values)]
    traces = [
        {
            "type": "scatter",
            "mode": "lines" if len(times) > 200 else "lines+markers",
            "name": VARIABLES[name].title,
            "x": times,
            "y": series[name],
            "yaxis": f"y{number(index)}",
            "line": {"color": LINE_COLOUR, "width": 1.5},
        }
        for index, name in enumerate(names)
    ]
    layout = {
        "height": 60 + 150 * len(names),
        "showlegend": False,
        "grid": {"rows": len(names), "columns": 1, "ygap": 0.15},
        "xaxis": axis(f"Time ({station.display_zone})"),
    }
    for index, name in enumerate(names):
        layout[f"yaxis{number(index)}"] = axis(f"{VARIABLES[name].title}<br>({VARIABLES[name].unit})")
    return {"data": traces, "layout": layout}

from typing import Any

from webapp.core.charts import LINE_COLOUR, Figure, axis, number

PHASES = {"train": {"color": "#8a8f98", "dash": "dot"}, "validation": {"color": LINE_COLOUR}}


def curves(points: list[dict[str, float]]) -> Figure:
    """Loss and accuracy by epoch, side by side."""
    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": phase.capitalize(),
            "legendgroup": phase,
            "showlegend": index == 0,
            "x": [point["epoch"] for point in points],
            "y": [point[f"{phase}_{measure}"] for point in points],
            "xaxis": f"x{number(index)}",
            "yaxis": f"y{number(index)}",
            "line": line,
        }
        for index, measure in enumerate(("loss", "accuracy"))
        for phase, line in PHASES.items()
    ]
    whole_epochs = {"dtick": max(1, len(points) // 8)}
    layout = {
        "height": 300,
        "xaxis": axis("Epoch", domain=[0, 0.45], **whole_epochs),
        "xaxis2": axis("Epoch", domain=[0.55, 1], anchor="y2", **whole_epochs),
        "yaxis": axis("Cross-entropy (nats)", rangemode="tozero"),
        "yaxis2": axis("Accuracy", anchor="x2", tickformat=".0%", range=[0, 1.04]),
    }
    return {"data": traces, "layout": layout}

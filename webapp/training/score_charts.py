"""Charts of how far a model's probabilities can be trusted. Each point opens its test images."""

from typing import Any

from django.urls import reverse

from webapp.core.charts import CLASS_COLOURS, LINE_COLOUR, Figure, axis
from webapp.training.models import ModelVersion

SHARE = {"tickformat": ".0%", "range": [-0.02, 1.03], "fixedrange": True}
DIAGONAL = {
    "type": "scatter",
    "mode": "lines",
    "x": [0, 1],
    "y": [0, 1],
    "line": {"color": "#8a8f98", "dash": "dot", "width": 1},
    "hoverinfo": "skip",
}


def calibration(version: ModelVersion) -> Figure:
    bins, images = version.card["metrics"]["calibration"]["bins"], reverse("test-images", args=[version.pk])
    most = max(one["images"] for one in bins)
    points = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [one["confidence"] for one in bins],
        "y": [one["accuracy"] for one in bins],
        "text": [one["images"] for one in bins],
        "customdata": [f"{images}?confidence_min={one['from']}&confidence_max={one['to']}" for one in bins],
        "marker": {"size": [6 + 16 * (one["images"] / most) ** 0.5 for one in bins], "color": LINE_COLOUR},
        "line": {"color": LINE_COLOUR, "width": 1},
        "hovertemplate": "%{text} images, %{x:.0%} sure on average, %{y:.0%} right<extra></extra>",
        "cliponaxis": False,
    }
    layout = {
        "height": 300,
        "showlegend": False,
        "xaxis": axis("Probability given", **SHARE),
        "yaxis": axis("Share that was right", **SHARE),
    }
    return {"data": [DIAGONAL, points], "layout": layout}


def thresholds(version: ModelVersion) -> Figure:
    """ROC and precision against recall, for sandstorm."""
    curves, images = version.card["metrics"]["curves"], reverse("test-images", args=[version.pk])

    def curve(x: str, y: str, hover: str, **axes: str) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "lines",
            "x": curves[x],
            "y": curves[y],
            "text": curves["threshold"],
            "customdata": [f"{images}?sandstorm_min={max(one - 5e-5, 0):.5f}" for one in curves["threshold"]],
            "line": {"color": CLASS_COLOURS["sandstorm"]},
            "hovertemplate": f"From a probability of %{{text:.1%}}:<br>{hover}<extra></extra>",
            **axes,
        }

    traces = [
        DIAGONAL,
        curve("false_positive_rate", "recall", "%{y:.0%} of storms caught, %{x:.1%} of others flagged"),
        curve(
            "recall",
            "precision",
            "%{x:.0%} of storms caught, %{y:.0%} of flags right",
            xaxis="x2",
            yaxis="y2",
        ),
    ]
    layout = {
        "height": 300,
        "showlegend": False,
        "xaxis": axis("Others flagged", domain=[0, 0.42], **SHARE),
        "yaxis": axis("Storms caught", **SHARE),
        "xaxis2": axis("Storms caught (recall)", domain=[0.58, 1], anchor="y2", **SHARE),
        "yaxis2": axis("Flags that were right (precision)", anchor="x2", **SHARE),
    }
    return {"data": traces, "layout": layout}

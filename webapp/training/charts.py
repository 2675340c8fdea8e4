from typing import Any

from django.urls import reverse

from ml.tasks import CLASSES
from webapp.core.charts import Figure, Panel, axis, colour_bar, linked_panels
from webapp.training.models import ModelVersion

BLUES = [[0, "#f1f6fc"], [0.5, "#6aa8e0"], [1, "#0b3d7a"]]
# Weak attention leaves the picture clear.
GLOW = [
    [0, "rgba(60,10,110,0)"],
    [0.4, "rgba(190,55,110,0.5)"],
    [0.75, "rgba(250,140,30,0.75)"],
    [1, "rgba(252,250,150,0.9)"],
]


def confusion_matrix(version: ModelVersion) -> Figure:
    classes, counts = version.card["metrics"]["classes"], version.card["metrics"]["confusion"]
    titles, images = [CLASSES[key].title for key in classes], reverse("test-images", args=[version.pk])
    trace = {
        "type": "heatmap",
        "x": titles,
        "y": titles,
        "z": [[count / max(sum(row), 1) for count in row] for row in counts],
        "text": counts,
        "customdata": [[f"{images}?truth={truth}&label={label}" for label in classes] for truth in classes],
        "texttemplate": "%{text}",
        "textfont": {"size": 15},
        "hovertemplate": "%{text} of %{y} predicted as %{x} (%{z:.0%})<br>Click to see them<extra></extra>",
        "colorscale": BLUES,
        "colorbar": colour_bar("Share of the row", tickformat=".0%"),
        "zmin": 0,
        "zmax": 1,
        "xgap": 3,
        "ygap": 3,
    }
    plain = {"fixedrange": True, "showgrid": False, "showline": False}
    layout = {
        "height": 260 + 30 * len(classes),
        "xaxis": axis("Predicted", **plain),
        "yaxis": axis("Labelled", autorange="reversed", **plain),
    }
    return {"data": [trace], "layout": layout}


def attention(
    version: ModelVersion, maps: dict[str, list[list[float]]], picture: str, size: tuple[int, int]
) -> Figure:
    return maps_over(picture, size, maps, version.network.attention_unit, version.share_seen)


def maps_over(
    picture: str, size: tuple[int, int], maps: dict[str, list[list[float]]], unit: str, seen: float
) -> Figure:
    """The picture, and each attention map over the part of it that the network saw."""
    overlays = [Panel(name, picture, _overlay(values, size, seen, unit)) for name, values in maps.items()]
    figure = linked_panels([Panel("Picture", picture), *overlays], size, columns=2)
    figure["layout"]["coloraxis"] = {"colorscale": GLOW, "colorbar": colour_bar(unit)}
    return figure


def _overlay(values: list[list[float]], size: tuple[int, int], seen: float, unit: str) -> dict[str, Any]:
    width, height = size
    dx, dy = width * seen / len(values[0]), height * seen / len(values)
    return {
        "type": "heatmap",
        "z": values,
        "x0": width * (1 - seen) / 2 + dx / 2,
        "y0": height * (1 - seen) / 2 + dy / 2,
        "dx": dx,
        "dy": dy,
        "zsmooth": "best",
        "coloraxis": "coloraxis",
        "hovertemplate": f"{unit}: %{{z:.2f}}<extra></extra>",
    }

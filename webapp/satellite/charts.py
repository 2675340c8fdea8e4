import base64

import numpy as np

from ml.cloud_removal import preview
from ml.cloud_removal.outputs import UNCERTAINTY
from webapp.core.charts import Figure, Panel, colour_bar, linked_panels
from webapp.satellite.models import Reconstruction

UNCERTAINTY_SIDE = 640


def rasters(result: Reconstruction, band: int) -> Figure:
    """Cloudy, filled and one band's uncertainty, which zoom together."""
    width, height = result.target.width, result.target.height
    values = preview.band_values(result.path(UNCERTAINTY), band, UNCERTAINTY_SIDE)
    # Clear pixels have none. Leaving them blank shows the cloud's shape.
    values = np.where(values > 0, values, np.nan).astype("<f4")
    dx, dy = width / values.shape[1], height / values.shape[0]
    heatmap = {
        "type": "heatmap",
        "z": {
            "dtype": "f4",
            "shape": "{},{}".format(*values.shape),
            "bdata": base64.b64encode(values.tobytes()).decode(),
        },
        "x0": dx / 2,
        "dx": dx,
        "y0": dy / 2,
        "dy": dy,
        "colorscale": "Viridis",
        "colorbar": colour_bar("Standard deviation<br>in the scene's units"),
        "hoverongaps": False,
        "hovertemplate": "± %{z:.3~g}<br>Column %{x:.0f}, row %{y:.0f}<extra></extra>",
    }
    if np.isfinite(values).any():
        heatmap["zmin"], heatmap["zmax"] = np.nanpercentile(values, (0, 98)).tolist()
    panels = [
        Panel("Cloudy", result.file_url("cloudy.png")),
        Panel("Filled", result.file_url("filled.png")),
        Panel("Uncertainty", trace=heatmap),
    ]
    figure = linked_panels(panels, (width, height), columns=3)
    frame = {"type": "rect", "xref": "x3", "yref": "y3", "x0": 0, "y0": 0, "x1": width, "y1": height}
    figure["layout"]["shapes"] = [
        {**frame, "fillcolor": "rgba(138,143,152,0.25)", "line": {"width": 0}, "layer": "below"}
    ]
    return figure

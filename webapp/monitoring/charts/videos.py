from ml.monitoring.events import Rule
from webapp.core.charts import Figure, axis
from webapp.monitoring.charts.cameras import BELOW_AXIS, PROBABILITY_AXIS, STORM, not_assessed, shapes
from webapp.monitoring.models import VideoScan
from webapp.monitoring.models.frames import outcome_title


def timeline(scan: VideoScan) -> Figure:
    assert scan.result
    looks, events = scan.result["timeline"], scan.result["events"]
    unseen = [one for one in looks if one["not_assessed"]]
    line = {
        "type": "scatter",
        "mode": "lines+markers" if len(looks) < 400 else "lines",
        "name": "Probability",
        "x": [one["time_s"] for one in looks],
        "y": [one["probability"] for one in looks],
        "customdata": [f"?at={one['time_s']}" for one in looks],
        "line": {"color": STORM, "width": 1.5},
        "marker": {"size": 4},
        "hovertemplate": "%{y:.0%} at %{x:.1f} s<extra></extra>",
    }
    reasons = [outcome_title(one["not_assessed"]) for one in unseen]
    layout = {
        "height": 340,
        "xaxis": axis("Time in the video (s)", range=[0, scan.result["duration_s"]]),
        "yaxis": PROBABILITY_AXIS,
        "shapes": shapes(Rule(), [(one["start_s"], one["end_s"]) for one in events]),
    }
    return {
        "data": [line, not_assessed([one["time_s"] for one in unseen], reasons, BELOW_AXIS)],
        "layout": layout,
    }

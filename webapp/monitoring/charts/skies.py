"""A station's sky types by day, hour and month."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, Self

import numpy as np

from ml.tasks import SKY
from webapp.core.charts import CLASS_COLOURS, Figure, axis, class_shares, on_the_clock
from webapp.monitoring import days
from webapp.monitoring.models import Camera

DAY = np.timedelta64(1, "D")
# In the order of the classes, and then for a day without frames.
INITIALS = ("Cu", "Ac", "Ci", "Cl", "Sc", "Cb", "Mx", "")


@dataclass
class Census:
    clocks: np.ndarray  # datetime64 of each quarter of an hour.
    counts: np.ndarray  # (quarters, sky types)

    @classmethod
    def of(cls, cameras: Sequence[Camera], start: datetime, end: datetime, zone: tzinfo) -> Self:
        times, values = days.quarters(cameras, start, end)
        return cls(on_the_clock(times, zone), values[:, days.columns(SKY.class_keys)])

    def by(self, groups: np.ndarray, length: int) -> np.ndarray:
        return np.stack([np.bincount(groups, one, length) for one in self.counts.T], axis=1)


def by_hour(census: Census, pictures: str) -> Figure:
    counts = census.by(census.clocks.astype("datetime64[h]").astype(int) % 24, 24)
    links = [f"{pictures}&hour={hour}" for hour in range(24)]
    return class_shares(list(range(24)), counts, SKY.class_keys, links, axis("Hour of the day", dtick=3))


def by_month(census: Census, pictures: str) -> Figure:
    counts = census.by(census.clocks.astype("datetime64[M]").astype(int) % 12, 12)
    links = [f"{pictures}&month={month}" for month in range(1, 13)]
    return class_shares(calendar.month_abbr[1:], counts, SKY.class_keys, links, axis("Month"))


def year(census: Census) -> Figure:
    """Each day in the colour, and with the initials, of its commonest type."""
    dates = census.clocks.astype("datetime64[D]")
    counts = census.by((dates - dates[0]).astype(int), 0)
    dates = dates[0] + np.arange(len(counts)) * DAY
    weekdays = (dates.astype(int) + 3) % 7
    mondays, commonest = dates - weekdays * DAY, np.where(counts.any(axis=1), counts.argmax(axis=1), -1)
    shares = counts.max(axis=1) / np.maximum(counts.sum(axis=1), 1)

    def squares(index: int, name: str, colour: str) -> dict[str, Any]:
        rows = np.flatnonzero(commonest == index)
        detail = [f"{name}, {share:.0%} of the frames" if index >= 0 else name for share in shares[rows]]
        return {
            "type": "scatter",
            "mode": "markers+text",
            "name": name,
            "x": mondays[rows].astype(str).tolist(),
            "y": weekdays[rows].tolist(),
            "text": INITIALS[index],
            "textfont": {"size": 8, "color": "#fff" if INITIALS[index] == "Cl" else "#000"},
            "hovertext": [f"{day}<br>{text}" for day, text in zip(dates[rows], detail, strict=True)],
            "hoverinfo": "text",
            "customdata": [f"?day={day}" for day in dates[rows]],
            "marker": {"symbol": "square", "size": 17, "color": colour},
        }

    traces = [squares(index, one.title, CLASS_COLOURS[one.key]) for index, one in enumerate(SKY.classes)]
    weeks = [str(mondays[0] - 5 * DAY), str(mondays[-1] + 5 * DAY)]
    plain = {"fixedrange": True, "showgrid": False, "showline": False}
    layout = {
        "height": 230,
        "legend": {"x": 1, "xanchor": "right"},
        "xaxis": {**plain, "type": "date", "tickformat": "%b %Y", "dtick": "M1", "range": weeks},
        "yaxis": {
            **plain,
            "tickvals": list(range(7)),
            "ticktext": calendar.day_abbr[:],
            "range": [6.6, -0.6],
        },
    }
    return {"data": [*traces, squares(-1, "Not observed", "rgba(138,143,152,0.15)")], "layout": layout}

"""Time the dashboards over a synthetic year of one-minute observations and readings, for each task.

python -m benchmarks.dashboards [FOLDER]

A FOLDER is filled once, and kept.
"""

import os
import statistics
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import django
import httpx
import numpy as np

from benchmarks.interfaces import seconds
from ml.tasks import SKY
from tests.system.server import Server

MINUTES = 365 * 24 * 60
ADDRESSES = [
    *(
        f"/monitor/live/cameras/{camera}/?span={span}"
        for camera in (1, 2)
        for span in ("6h", "24h", "30d", "1y")
    ),
    *("/monitor/", "/monitor/live/skies/1/", "/monitor/live/health/", "/monitor/live/health/?task=sky"),
    *(
        "/monitor/live/frames/?station=1&task=sky&hour=3",
        "/api/v1/frames/?camera=1",
        "/admin/cameras/1/tune/",
    ),
]


def observations(task: str, times: list[datetime]) -> list[tuple[str, float | None, float | None]]:
    random = np.random.default_rng(0)
    drift = np.interp(np.arange(MINUTES), np.arange(0, MINUTES, 180), random.random(MINUTES // 180))
    storms = (1 / (1 + np.exp(-60 * (drift - 0.93) - random.normal(0, 1, MINUTES)))).tolist()
    return [
        ("night", None, None)
        if not 1 <= time.hour < 13
        else (SKY.class_keys[int(level * 7)], 0.5 + level / 2, None)
        if task == SKY.key
        else ("sandstorm" if storm > 0.5 else "other", max(storm, 1 - storm), storm)
        for time, level, storm in zip(times, drift.tolist(), storms, strict=True)
    ]


def fill() -> None:
    from django.db import connection, transaction

    from webapp.core.database import refresh_statistics
    from webapp.monitoring import cameras, days
    from webapp.monitoring.models import Camera

    now = datetime.now(UTC)
    times = [now - timedelta(minutes=one) for one in range(MINUTES, 0, -1)]
    stamps = list(map(connection.ops.adapt_datetimefield_value, times))
    keeps = [
        "brief" if one <= 1440 else "hourly" if one < 90 * 1440 and one % 60 == 0 else "removed"
        for one in range(MINUTES, 0, -1)
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        for task in ("sandstorm", "sky"):
            place = {"station": "Site", "timezone": "Asia/Shanghai", "latitude": 39.5, "longitude": 76}
            camera = cameras.save(Camera(), {"name": task, "task": task, "source": "push", **place})
            rows = observations(task, times)
            cursor.executemany(
                "INSERT INTO monitoring_frame (camera_id, time, arrived_at, keep, outcome, confidence, "
                "storm, "
                "model_id, digest) VALUES (%s, %s, %s, %s, %s, %s, %s, 0, '')",
                [
                    (camera.pk, stamp, stamp, keep, *row)
                    for stamp, keep, row in zip(stamps, keeps, rows, strict=True)
                ],
            )
            days.add(
                SimpleNamespace(
                    camera_id=camera.pk, model_id=0, time=time, outcome=outcome, confidence=share, storm=storm
                )
                for time, (outcome, share, storm) in zip(times, rows, strict=True)
            )
        waves = np.sin(np.arange(MINUTES) / 229) + np.sin(np.arange(MINUTES) / 5000)
        cursor.executemany(
            "INSERT INTO weather_reading (station_id, time_utc, wind_speed_ms, humidity_pct, "
            "station_pressure_hpa) "
            "VALUES (1, %s, %s, %s, %s)",
            [
                (stamp, 7 + 3 * one, 40 - 12 * one, 870 - 4 * one)
                for stamp, one in zip(stamps, waves.tolist(), strict=True)
            ],
        )
    refresh_statistics()


def main(folder: Path) -> None:
    os.environ |= {"DJANGO_SETTINGS_MODULE": "webapp.settings", "SKYSIFT_DATA_DIR": str(folder)}
    django.setup()
    from django.conf import settings
    from django.test import Client

    from webapp.accounts.models import User
    from webapp.core.data_folder import migrate
    from webapp.monitoring.models import Camera

    migrate()
    if not Camera.objects.exists():
        fill()
    browser = Client()
    browser.force_login(User.objects.get_or_create(username="timer", role="admin")[0])
    cookies = {settings.SESSION_COOKIE_NAME: browser.session.session_key}
    server = Server(folder, SKYSIFT_PROBE="false")
    try:
        with httpx.Client(base_url=server.url, cookies=cookies, timeout=60, trust_env=False) as client:
            for address in ADDRESSES:
                size = len(client.get(address).raise_for_status().content)
                times = [seconds(partial(client.get, address)) * 1000 for _ in range(15)]
                print(
                    f"{address}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms, "
                    f"{size // 1000} kB"
                )
            print(f"A year as CSV: {seconds(partial(client.get, '/api/v1/frames/csv/?camera=2')):.1f} s")
    finally:
        server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))

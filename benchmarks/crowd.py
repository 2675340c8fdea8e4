"""Many simulated people label synthetic pictures while a model trains and pictures and weather are imported.

python -m benchmarks.crowd sqlite|postgresql [--people 50] [--seconds 300]

SQLite runs under `serve`. PostgreSQL runs with Redis, as the processes of docker-compose.yml.
"""

import argparse
import http.client
import json
import random
import tempfile
import threading
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import httpx
import numpy as np

from benchmarks.interfaces import START
from ml.tasks import SKY
from tests.pictures import encoded, scene, write_classes
from tests.services import Postgres, Redis
from tests.system.server import Api, Server, wait_for
from tests.system.team import WORKERS, Team

SECONDS_A_LABEL, AT_ONCE = (1, 3), 8
PACKED, LOG_ROWS = 2000, 100_000
TOKENS = (
    "from webapp.accounts.models import *\n"
    "for n in range({}): print(Token.issue(User.objects.create(username=f'p{{n}}', role='meteorologist'), "
    "'t'))"
)
PICTURE = encoded(scene(0).resize((640, 480)))


class Person:
    """It asks what the labelling page asks: a few pictures from the queue, each picture, and each label."""

    def __init__(self, server: Server, token: str) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", int(server.port), timeout=120)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.times: dict[str, list[float]] = defaultdict(list)
        self.acknowledged: list[UUID] = []
        self.errors: list[int] = []

    def call(self, kind: str, path: str, body: object = None) -> bytes | None:
        started = time.perf_counter()
        self.connection.request(
            "POST" if body else "GET", path, json.dumps(body) if body else None, self.headers
        )
        response = self.connection.getresponse()
        content = response.read()
        self.times[kind].append(1000 * (time.perf_counter() - started))
        if response.status < 300:
            return content
        self.errors.append(response.status)
        return None

    def work(self, until: float) -> None:
        wish, waiting = {"dataset": "skies", "visit": str(uuid4()), "count": AT_ONCE}, []
        time.sleep(random.uniform(0, SECONDS_A_LABEL[1]))
        while time.monotonic() < until:
            if not waiting:
                waiting = json.loads(self.call("queue", "/api/v1/queue/", wish) or "{}").get("results", [])
                continue
            picture, uuid = waiting.pop(0), uuid4()
            self.call("picture", picture["image"])
            time.sleep(random.uniform(*SECONDS_A_LABEL))
            label = {"uuid": str(uuid), "sample": picture["id"], "label": random.choice(SKY.class_keys)}
            if self.call("label", "/api/v1/labels/", label | {"is_blind": True}):
                self.acknowledged.append(uuid)


def write_pack(path: Path, numbers: range) -> Path:
    """Made distinct by a number after their end marker."""
    with zipfile.ZipFile(path, "w") as pack:
        for number in numbers:
            name = f"{START + timedelta(minutes=number):%Y%m%d_%H%M%S}Z.jpg"
            pack.writestr(name, PICTURE + str(number).encode())
    return path


def keep_importing(server: Server, api: Api, scratch: Path, stop: threading.Event) -> int:
    """A zip as a job, then a log by the command, and so on. Gives the number of rounds that it finished."""
    rounds = 0
    while not stop.is_set():
        pack = write_pack(scratch / "more.zip", range(first := 10**6 + rounds * PACKED, first + PACKED))
        job = httpx.post(
            f"{api.url}/api/v1/packs/",
            data={"dataset": "more", "task": "sky", "station": "Roof"},
            files={"file": (pack.name, pack.read_bytes())},
            headers={"Authorization": f"Bearer {api.token}"},
            timeout=120,
        ).json()["id"]
        while (status := api(f"jobs/{job}")["status"]) in ("queued", "running"):
            time.sleep(1)
        assert status == "succeeded"
        minutes = range(rounds * LOG_ROWS, (rounds + 1) * LOG_ROWS)
        rows = (
            f"{START + timedelta(minutes=n):%Y-%m-%dT%H:%MZ},{n % 300 / 10},{n % 90 + 5}" for n in minutes
        )
        (scratch / "log.csv").write_text("\n".join(["time,temperature_c,humidity_pct", *rows]))
        server.manage("import_weather", scratch / "log.csv", "--station=Roof").check_returncode()
        rounds += 1
    return rounds


@contextmanager
def running(database: str, data: Path) -> Iterator[Server]:
    if database == "sqlite":
        server = Server(data, SKYSIFT_PROBE="false")
        try:
            yield server
        finally:
            server.stop()
        return
    with Postgres() as postgres, Redis() as broker, closing(Team(data, postgres.url(), broker.url)) as team:
        team.start("scheduler", *WORKERS)
        yield team.web


def measure(server: Server, scratch: Path, count: int, seconds: float) -> dict[str, Any]:
    api, pictures = Api(server), round(count * (seconds / SECONDS_A_LABEL[0] * 0.6 + AT_ONCE))
    skies, frames = (
        write_pack(scratch / "skies.zip", range(pictures)),
        write_classes(scratch / "frames", days=31),
    )
    server.manage(
        "import_images", skies, "--dataset=skies", "--task=sky", "--station=Roof"
    ).check_returncode()
    server.manage("import_images", frames, "--dataset=frames", "--task=sandstorm").check_returncode()
    tokens = server.manage("shell", "--no-imports", "-c", TOKENS.format(count)).stdout.split()
    people, stop = [Person(server, token) for token in tokens], threading.Event()
    run = api("runs", {"dataset": "frames", "model": "macnn", "preset": "paper", "epochs": 1000})["id"]
    wait_for(lambda: api(f"jobs/{run}")["stage"].startswith("Epoch"))
    with ThreadPoolExecutor(count + 1) as pool:
        importing, until = pool.submit(keep_importing, server, api, scratch, stop), time.monotonic() + seconds
        try:
            list(pool.map(lambda person: person.work(until), people))
        finally:
            stop.set()
        training = api(f"jobs/{run}")
    stored = {
        UUID(str(uuid)) for (uuid,) in server.query("select uuid from labeling_label where source = 'person'")
    }
    acknowledged = [uuid for one in people for uuid in one.acknowledged]
    return {
        "labels": len(acknowledged),
        "lost": len(set(acknowledged) - stored),
        "errors": [status for one in people for status in one.errors],
        "training": f"{training['status']}: {training['stage']}",
        "rounds_of_importing": importing.result(),
        **{
            f"{kind}_ms": dict(
                zip(("median", "p95", "worst"), np.percentile(times, [50, 95, 100]).round(), strict=True)
            )
            for kind in ("label", "picture", "queue")
            for times in [[taken for one in people for taken in one.times[kind]]]
        },
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=("sqlite", "postgresql"))
    parser.add_argument("--people", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, running(options.database, Path(folder, "data")) as server:
        print(json.dumps(measure(server, Path(folder), options.people, options.seconds), indent=1))

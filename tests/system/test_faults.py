"""Real processes that are killed, restarted, or starved of disk or memory."""

import os
import signal
import subprocess
import threading
import time
import zipfile
from contextlib import contextmanager, suppress
from datetime import date
from uuid import uuid4

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from ml.synthetic.satellite import write_series
from tests.conftest import installed
from tests.pictures import encoded, picture, write_classes, write_pictures
from tests.system.server import Api, is_alive, manage, sign_in, stored, wait_for
from tests.system.team import WORKERS

PACKED = 3000
RUN = {"dataset": "frames", "model": "macnn", "preset": "quick"}


@pytest.fixture
def frames(tmp_path):
    """The command that imports them."""
    return "import_images", write_classes(tmp_path / "frames"), "--dataset=frames", "--task=sandstorm"


def client_of(api):
    return httpx.Client(
        base_url=f"{api.url}/api/v1/", headers={"Authorization": f"Bearer {api.token}"}, timeout=60
    )


def test_jobs_go_on_elsewhere_after_their_workers_are_killed(team, frames, tmp_path):
    """All three at once, as each waits a minute for its worker to be given up."""
    team.manage(*frames)
    write_series(tmp_path / "series", date(2024, 6, 30), size=128)
    team.manage("import_scenes", tmp_path / "series", "--site=Fields")
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as pack:
        for number in range(PACKED):
            pack.writestr(f"{number}.jpg", encoded(picture(number)))
    team.start("scheduler", "worker-long", "worker-long", "worker-background")

    def kill(job, when):
        wait_for(when)
        worker = team.worker_of(job)
        children = worker.children(recursive=True)
        worker.kill()
        wait_for(lambda: not any(map(is_alive, [worker, *children])), seconds=10)
        assert team.job(job)["status"] == "running"

    with client_of(team.api) as client, (tmp_path / "pack.zip").open("rb") as pack:
        packed = client.post(
            "packs/", data={"dataset": "packed", "task": "sky"}, files={"file": pack}
        ).json()["id"]
    kill(packed, lambda: team.web.query("select count(*) from samples_sample")[0][0] > 20)
    run = team.api("runs", RUN | {"epochs": 30})["id"]
    kill(run, lambda: list(team.folder.glob(f"files/scratch/{run}-kept/*.checkpoint")))
    filling = team.api("reconstructions", {"target": 3})["id"]
    kill(filling, lambda: team.job(filling)["fraction"] > 0)
    assert (team.api("models")["count"], team.api("reconstructions")["count"]) == (0, 0)
    assert not [*team.folder.glob("files/models/*"), *team.folder.glob("files/reconstructions/*")]

    team.start("worker-long", "worker-background")
    assert [team.ended(job)["status"] for job in (packed, run, filling)] == ["succeeded"] * 3
    assert team.web.query("select claims, crashes from jobs_job") == [(2, 1)] * 3
    assert (team.api("models")["count"], team.api("reconstructions")["count"]) == (1, 1)
    assert {one["name"]: one["images"] for one in team.api("datasets")["results"]}["packed"] == PACKED
    assert team.web.query("select count(*) from jobs_logentry where text like 'Resumed after epoch%'") == [
        (1,)
    ]
    wait_for(lambda: not list(team.folder.glob("files/scratch/*")))


class Labeller(threading.Thread):
    """It sends each label until it is acknowledged, as the browser does."""

    def __init__(self, api, samples):
        super().__init__(daemon=True)
        self.api, self.samples, self.acknowledged, self.refusals = api, samples, [], set()
        self.done = threading.Event()

    def run(self):
        with client_of(self.api) as client:
            label = None
            while not self.done.wait(0.05) or label:
                sample = self.samples[len(self.acknowledged) % len(self.samples)]
                label = label or {"uuid": str(uuid4()), "sample": sample, "label": "other"}
                with suppress(httpx.TransportError):
                    answer = client.post("labels/", json=label)
                    if answer.is_success:
                        self.acknowledged.append(label["uuid"])
                        label = None
                    else:
                        self.refusals.add(answer.status_code)


@contextmanager
def labelling(team):
    """Gives a function that waits until everyone has got on. At the end, each label must be stored once."""
    people = [Labeller(team.api, [number, number + 1]) for number in (1, 3, 5)]

    def goes_on():
        before = [len(one.acknowledged) for one in people]
        wait_for(
            lambda: all(len(one.acknowledged) > 3 + had for one, had in zip(people, before, strict=True)), 30
        )

    for one in people:
        one.start()
    try:
        yield goes_on
    finally:
        for one in people:
            one.done.set()
    for one in people:
        one.join()
    rows = team.web.query("select uuid::text from labeling_label where source = 'person'")
    assert sorted(uuid for (uuid,) in rows) == sorted(uuid for one in people for uuid in one.acknowledged)
    assert set().union(*(one.refusals for one in people)) == {503}


def test_restarts_lose_no_label_and_no_job(team, postgres, broker, frames, tmp_path):
    team.manage(*frames)
    team.manage("import_images", write_classes(tmp_path / "more"), "--dataset=more", "--task=sandstorm")
    team.start("scheduler")
    with labelling(team) as goes_on:
        goes_on()
        team.api("runs", RUN | {"dataset": "more", "epochs": 1000})
        broker.stop()
        began = time.monotonic()
        team.api("runs", RUN | {"dataset": "more", "epochs": 1000})
        assert time.monotonic() - began < 10
        goes_on()
        assert team.web.query("select status, is_sent from jobs_job order by id") == [
            ("queued", True),
            ("queued", False),
        ]
        assert (
            "The broker cannot be reached, so jobs wait. Labelling goes on."
            in team.health().json()["problems"]
        )

        team.start(*WORKERS)
        wait_for(lambda: len(team.health().json()["workers"]) == 4)
        broker.start()
        # One's message was lost and the other's never sent. Either may come first.
        [(first,)] = wait_for(lambda: team.web.query("select id from jobs_job where stage like 'Epoch%'"))
        for service in (postgres, broker):
            service.stop()
            time.sleep(2)
            service.start()
            goes_on()
        team.web.process.kill()
        team.web.process.wait()
        team.start_web()
        goes_on()

    reached = team.job(first)["fraction"]
    wait_for(lambda: team.job(first)["fraction"] > reached)
    team.api(f"jobs/{first}/cancel", {})
    wait_for(lambda: team.job(3 - first)["status"] == "running")
    assert team.web.query("select claims, crashes from jobs_job") == [(1, 0)] * 2
    assert team.health().json()["problems"] == []


def test_a_run_outlasts_a_database_that_is_away_as_it_starts_and_workers_that_are_stopped(
    team, postgres, frames
):
    team.manage(*frames)
    team.start("scheduler", "worker-long")
    team.api("runs", RUN | {"epochs": 1000})
    wait_for(lambda: team.job(1)["status"] == "running")
    [child] = wait_for(team.worker_of(1).children)
    postgres.stop()
    wait_for(lambda: not is_alive(child))
    postgres.start()
    # As Ctrl-C and systemd do, to the worker and its job alike.
    for number in (signal.SIGINT, signal.SIGTERM):
        wait_for(lambda: team.job(1)["stage"].startswith("Epoch") and list(team.folder.rglob("*.checkpoint")))
        worker = team.worker_of(1)
        everyone = [*worker.children(), worker]
        for process in everyone:
            process.send_signal(number)
        wait_for(lambda: not any(map(is_alive, everyone)), seconds=10)  # noqa: B023
        assert team.web.query("select status, crashes from jobs_job") == [("queued", 1)]
        assert list(team.folder.rglob("*.checkpoint"))
        team.start("worker-long")


@pytest.fixture
def small_disk(data):
    data.mkdir()
    as_root = ["sudo"] if os.geteuid() and os.environ.get("CI") else []
    mount = [
        *as_root,
        "mount",
        "-t",
        "tmpfs",
        "-o",
        f"size=200m,mode=700,uid={os.geteuid()}",
        "skysift",
        data,
    ]
    installed(subprocess.run(mount, capture_output=True).returncode == 0, "The right to mount a small disk")
    yield
    subprocess.run([*as_root, "umount", "--lazy", data], check=True)


def fill(folder, but=0):
    def is_filled():
        # The server may take some of the room first.
        with suppress(OSError), (folder / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, psutil.disk_usage(folder).free - but)
            return True

    wait_for(is_filled, seconds=10)


def test_a_full_disk_is_named_and_passes(small_disk, start, data, frames, page, tmp_path):
    manage(data, *frames)
    manage(data, "import_images", write_pictures(tmp_path / "skies", *"abc"), "--dataset=skies", "--task=sky")
    write_series(tmp_path / "series", date(2024, 6, 30), size=128)
    manage(data, "import_scenes", tmp_path / "series", "--site=Fields")
    server = start()
    api = Api(server)
    sign_in(page, server)
    page.goto(f"{server.url}/label/skies/")
    page.wait_for_load_state("networkidle")

    launches = [("runs", RUN | {"epochs": 2}), ("reconstructions", {"target": 3})]
    for number, launch in enumerate(launches, 1):
        api(*launch)
        fill(data, but=300_000)
        wait_for(lambda: api(f"jobs/{number}")["finished_at"])  # noqa: B023
        assert api(f"jobs/{number}")["error"] == "The disk is full. Make room on it, and try again."
        (data / "filler").unlink()
    assert (api("models")["count"], api("reconstructions")["count"]) == (0, 0)

    # Or the labels would fit into the log that SQLite has already.
    wait_for(lambda: server.query("pragma wal_checkpoint(truncate)") == [(0, 0, 0)])
    fill(data)
    page.keyboard.type("12")
    expect(page.locator("#saving")).to_contain_text("2 unsaved. The disk is full.")
    refused = manage(
        data, "import_images", write_pictures(tmp_path / "new", *"wxyz"), "--dataset=new", "--task=sky"
    )
    assert refused.returncode and "The disk is full" in refused.stderr and "Traceback" not in refused.stderr

    (data / "filler").unlink()
    assert stored(server, page)[:2] == ["cumulus", "altocumulus"]
    job = api("reconstructions", {"target": 3})["id"]
    wait_for(lambda: api(f"jobs/{job}")["status"] == "succeeded")
    page.problems = [problem for problem in page.problems if "status of 503" not in problem]


def test_a_job_without_memory_says_so_and_the_next_one_runs(start, data, frames):
    manage(data, *frames)
    server = start()
    api = Api(server)
    api("runs", RUN | {"epochs": 1000})
    wait_for(lambda: api("jobs/1")["stage"].startswith("Epoch"))
    [process] = server.children("run_job")
    process.rlimit(psutil.RLIMIT_DATA, (2**20, 2**20))
    wait_for(lambda: api("jobs/1")["finished_at"])
    assert api("jobs/1")["status"] == "failed" and "out of memory" in api("jobs/1")["error"]
    api("runs", RUN | {"epochs": 1000})
    wait_for(lambda: api("jobs/2")["stage"].startswith("Epoch"))

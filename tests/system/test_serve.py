import json
import signal
from datetime import datetime, timedelta
from urllib.request import urlopen

import httpx
import psutil
import pytest

from tests.pictures import write_classes
from tests.system.server import Api, is_alive, manage, wait_for


@pytest.fixture
def training(start, data, tmp_path):
    """A server in the middle of a long run, job 1."""
    manage(data, "import_images", write_classes(tmp_path / "frames"), "--dataset", "d", "--task", "sandstorm")
    server = start()
    server.api = Api(server)
    server.api("runs", {"dataset": "d", "model": "macnn", "preset": "quick", "epochs": 1000})
    wait_for(lambda: server.api("jobs/1")["stage"].startswith("Epoch"))
    return server


def test_the_defaults_are_safe(start, data):
    server = start()
    web = psutil.Process(server.process.pid)
    assert {one.laddr.ip for one in web.net_connections() if one.status == "LISTEN"} == {"127.0.0.1"}
    assert json.load(urlopen(f"{server.url}/healthz")) == {"status": "ok"}
    assert len((data / "secret_key").read_text()) > 50
    assert [
        path.stat().st_mode & 0o077 for path in (data, data / "secret_key", data / "skysift.sqlite3")
    ] == [0] * 3
    debug = manage(
        data, "shell", "--no-imports", "-c", "from django.conf import settings; print(settings.DEBUG)"
    )
    assert debug.stdout == "False\n"

    assert "already running" in manage(data, "serve", "--port", "0").stderr
    assert "cannot be used" in manage(data / "other", "serve", "--port", server.port).stderr
    server.stop()
    assert server.password and start().password is None


def test_an_idle_web_process_has_loaded_no_heavy_library(start):
    server = start()
    assert urlopen(server.url).url.endswith("/accounts/login/?next=/")
    loaded = " ".join(one.path for one in psutil.Process(server.process.pid).memory_maps())
    assert [
        name for name in ("rasterio", "scipy", "pandas", "psycopg", "sqlalchemy") if f"/{name}" in loaded
    ] == []


def test_the_web_process_gives_back_the_memory_of_a_large_import(start):
    def resident():
        return psutil.Process(server.process.pid).memory_info().rss

    def upload(rows):
        times = (datetime(2020, 1, 1) + timedelta(minutes=row) for row in range(rows))
        log = "time,temperature,humidity\n" + "".join(f"{time},20.5,40\n" for time in times)
        fields, address = {"station": "Roof", "timezone": "UTC"}, f"{server.url}/api/v1/imports/weather/"
        headers, files = {"Authorization": f"Bearer {token}"}, {"file": ("log.csv", log.encode())}
        httpx.post(address, data=fields, files=files, headers=headers, timeout=120).raise_for_status()

    server = start()
    token = Api(server).token
    upload(10)
    before = resident()
    upload(300_000)
    wait_for(lambda: resident() < before + 85e6, seconds=30)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda one: one.name)
def test_a_signal_stops_every_process_and_the_job_resumes_on_the_next_start(training, start, number):
    children = training.children()
    assert len(children) == 4
    training.process.send_signal(number)
    assert training.process.wait(timeout=30) == (-number if number == signal.SIGKILL else 0)
    wait_for(lambda: not any(map(is_alive, children)), seconds=10)
    again = start()
    expected = [("running", 2, int(number == signal.SIGKILL))]
    wait_for(lambda: again.query("select status, claims, crashes from jobs_job") == expected)


def test_cancelling_ends_the_jobs_process_and_leaves_nothing(training):
    assert not any("torch" in one.path for one in psutil.Process(training.process.pid).memory_maps())
    training.api("jobs/1/cancel", {})
    wait_for(lambda: training.api("jobs/1")["status"] == "cancelled" and not training.children("run_job"))
    wait_for(lambda: not list((training.folder / "files/scratch").iterdir()))
    assert training.api("models")["count"] == 0


def test_training_resumes_after_a_kill_until_the_third(training):
    [worker], [process] = training.children("run_worker", "long"), training.children("run_job")
    wait_for(lambda: list(training.folder.glob("files/scratch/1-kept/*.checkpoint")))
    worker.kill()
    for resumptions in (1, 2):
        wait_for(lambda: not is_alive(process))  # noqa: B023
        log = "select count(*) from jobs_logentry where text like 'Resumed after epoch%'"
        wait_for(lambda: training.query(log) == [(resumptions,)])  # noqa: B023
        [process] = training.children("run_job")
        process.kill()
    wait_for(lambda: training.api("jobs/1")["status"] == "failed")
    assert "out of memory" in training.api("jobs/1")["error"]

"""A team's installation: separate processes, PostgreSQL and Redis."""

import json
import os
import shutil
import subprocess

import httpx
import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from tests.conftest import installed
from tests.pictures import write_classes
from tests.system.server import manage, sign_in, wait_for
from tests.system.team import COMPOSE_FILE, SERVICES, WORKERS

PASSWORDS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second"}
ROWS = ["LBP (8, 1)", "CLBP (8, 1)", "LBP (16, 2)"]


def compose_config(*options, **variables):
    has_plugin = (
        shutil.which("docker") and not subprocess.run(["docker", "compose"], capture_output=True).returncode
    )
    installed(has_plugin or shutil.which("docker-compose"), "Docker Compose")
    program = ["docker", "compose"] if has_plugin else ["docker-compose"]
    command = [
        *program,
        "--file",
        COMPOSE_FILE,
        "--env-file",
        os.devnull,
        *options,
        "config",
        "--format=json",
    ]
    others = {name: value for name, value in os.environ.items() if name not in PASSWORDS}
    return subprocess.run(command, env=others | variables, capture_output=True, text=True)


def test_the_compose_file_is_valid_and_safe():
    services = json.loads(compose_config("--profile=gpu", **PASSWORDS).stdout)["services"]
    assert set(services) - set(json.loads(compose_config(**PASSWORDS).stdout)["services"]) == {"worker-gpu"}
    assert all(one["healthcheck"]["test"] for one in services.values())
    published = {
        name: [port["host_ip"] for port in one["ports"]] for name, one in services.items() if "ports" in one
    }
    assert published == {"web": ["127.0.0.1"]}
    assert "\nUSER 10001\n" in COMPOSE_FILE.with_name("Dockerfile").read_text()


@pytest.mark.parametrize("missing", PASSWORDS)
def test_the_compose_file_has_no_default_password(missing):
    refused = compose_config(**PASSWORDS | {missing: ""})
    assert refused.returncode and missing in refused.stderr


def test_the_status_follows_the_workers_and_a_study_spreads_across_them(team, page, tmp_path):
    team.start()
    assert httpx.get(f"{team.web.url}/healthz").json() == {"status": "ok"}
    assert team.health().status_code == 503
    sign_in(page, team.web)
    page.goto(f"{team.web.url}/admin/status/")
    expect(page.get_by_text("No worker is alive, so jobs wait.")).to_be_visible()
    health_check = SERVICES["scheduler"]["healthcheck"]["test"][2:]
    assert "No worker is alive on this machine" in team.manage(*health_check).stderr

    team.start("scheduler", *WORKERS, "worker-gpu")
    wait_for(lambda: len(team.health().json()["workers"]) == 5)
    expect(page.get_by_text("Everything is running.")).to_be_visible()
    assert (team.health().status_code, team.manage(*health_check).returncode) == (200, 0)
    assert "already running" in team.manage("run_scheduler").stderr

    folder = write_classes(tmp_path / "skies", ("cumulus", "cirrus"))
    team.manage("import_images", folder, "--dataset", "skies", "--task", "sky")
    study = team.ended(team.api("studies", {"dataset": "skies", "only": ROWS, "preset": "quick"})["id"])
    parts = team.web.query("select worker, status, claims from jobs_job where whole_id is not null")
    assert len({worker for worker, _, _ in parts}) == 2 and {one[1:] for one in parts} == {("succeeded", 1)}
    spread = team.api(f"studies/{study['result']['study']}")["results"]
    alone = json.loads(
        team.manage("study", "--dataset=skies", "--preset=quick", "--json", "--only", *ROWS).stdout
    )
    assert len(parts) == len(ROWS) and scores(spread) == scores(alone)
    page.goto(f"{team.web.url}/admin/jobs/{study['id']}/")
    expect(page.get_by_role("link", name=f"CLBP (8, 1), for study job {study['id']}")).to_be_visible()

    assert httpx.get(f"{team.web.url}/metrics").status_code == 401
    scraper = {"Authorization": f"Bearer {team.api.token}", "Accept": "application/openmetrics-text"}
    families = text_string_to_metric_families(httpx.get(f"{team.web.url}/metrics", headers=scraper).text)
    metrics = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert (metrics["skysift_workers_alive", "long"], metrics["skysift_samples", "labelled"]) == (2, 20)

    for process in team.processes[1:]:
        process.terminate()
    assert [process.wait(timeout=30) for process in team.processes[1:]] == [0] * 5
    assert team.health().json()["workers"] == []


def scores(results):
    rows = [row for table in results["tables"] for row in table["rows"]]
    return [(row["title"], row["note"], row["measured"] and row["measured"]["accuracy"]) for row in rows]


def test_behind_a_proxy_only_https_is_served(team):
    team.variables["SKYSIFT_PUBLIC_URL"] = "https://sky.example.org"
    team.start_web()
    host = {"Host": "sky.example.org"}
    plain = httpx.get(f"{team.web.url}/accounts/login/", headers=host)
    assert plain.headers["Location"] == "https://sky.example.org/accounts/login/"
    assert httpx.get(f"{team.web.url}/healthz").status_code == 200

    proxied = host | {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}
    door = httpx.get(f"{team.web.url}/accounts/login/", headers=proxied)
    token = door.headers["Set-Cookie"].partition(";")[0].partition("=")[2]
    inside = httpx.post(
        door.url,
        data={"username": "admin", "password": team.web.password, "csrfmiddlewaretoken": token},
        headers=proxied | {"Cookie": f"csrftoken={token}", "Origin": "https://sky.example.org"},
    )
    assert inside.status_code == 302 and "max-age" in inside.headers["Strict-Transport-Security"]
    assert all("Secure" in cookie for cookie in inside.headers.get_list("Set-Cookie"))


def test_a_folder_and_a_database_that_do_not_belong_together_are_refused(team, postgres, tmp_path):
    def refusal(folder, **variables):
        return manage(folder, "status", **team.variables | variables).stderr

    assert "No worker is alive" in refusal(team.folder)
    assert "is not this database's" in refusal(tmp_path / "unshared")
    assert "belongs to a PostgreSQL database" in refusal(team.folder, SKYSIFT_DATABASE_URL="")
    assert "belongs to another" in refusal(team.folder, SKYSIFT_DATABASE_URL=postgres.new_database())
    assert "No worker is alive" in refusal(tmp_path / "laptop", SKYSIFT_DATABASE_URL="")
    assert "back it up" in refusal(tmp_path / "laptop", SKYSIFT_DATABASE_URL=postgres.new_database())
    assert "need Redis" in manage(tmp_path / "laptop", "run_worker", "long").stderr
    postgres.stop()
    assert "cannot be reached" in (message := refusal(team.folder)) and "Traceback" not in message

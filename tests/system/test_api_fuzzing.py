import os
import re

import pytest

from tests.system.fuzzing import HEAVY_WRITES, fill, fuzz
from tests.system.server import Api

SHORT = "--phases examples,fuzzing --max-examples 8 --generation-deterministic"


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_generated_requests_cause_no_server_error(start, request, tmp_path, database):
    url = request.getfixturevalue("postgres").url() if database == "postgresql" else ""
    server = start(SKYSIFT_DATABASE_URL=url)
    api = Api(server)
    fill(server, api, tmp_path)
    run = fuzz(api, tmp_path, *os.environ.get("FUZZING_OPTIONS", SHORT).split())
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"(\d+) passed", run.stdout.partition("Test cases:")[2])[1]) > 400
    # It was never locked out, and its writes got through.
    assert {one["action"] for one in api("audit")["results"]} >= {"changed", "refused"}


def test_generated_jobs_and_deletions_cause_no_server_error(start, postgres, broker, tmp_path):
    server = start(command="run_web", SKYSIFT_DATABASE_URL=postgres.url(), SKYSIFT_BROKER_URL=broker.url)
    api = Api(server)
    fill(server, api, tmp_path)
    options = os.environ.get("FUZZING_OPTIONS", SHORT).split()
    run = fuzz(api, tmp_path, "--exclude-method", "GET", *options, writes=HEAVY_WRITES)
    assert run.returncode == 0, run.stdout + run.stderr
    assert api("jobs")["count"] and server.query("select 1 from audit_entry where action = 'deleted'")

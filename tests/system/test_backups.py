"""Backups by real commands, beside a real server, from each database into the other."""

import json
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle

import httpx

from tests.pictures import encoded, picture, write
from tests.stored.releases import RELEASES, unpack
from tests.system.server import Server, manage, wait_for

PASSWORD = "a synthetic password"
SET_PASSWORD = f"user = User.objects.get(username='admin'); user.set_password('{PASSWORD}'); user.save()"
# Through the models, so that it shares no code with backups.
EVERY_TABLE = """
import json
from django.apps import apps

def plain(value):
    return repr(bytes(value) if isinstance(value, memoryview) else value)

print(json.dumps({
    model._meta.db_table: sorted([*map(plain, row)] for row in model._base_manager.values_list())
    for model in apps.get_models(include_auto_created=True)
}))
"""
AWKWARD_ROWS = r"""
update weather_reading set humidity_pct = 0.1 + 0.2, visibility_m = 1e-320, wind_gust_ms = 9e999,
    dust_observed = '\N' where id = 1;
update jobs_job set result = '{"z": 1e22, "a": ["\u0000", "\ud800", "é"], "m": {}}',
    error = 'tab' || char(9) || 'line' || char(13, 10) || '\.' || char(10) || '🌩 %s';
update sqlite_sequence set seq = 500 where name = 'samples_sample';
"""
UNFIT_ROWS = """
update samples_sample set path = 'a' || char(0) || 'b' where id = 1;
update jobs_job set title = printf('%.300c', 'x') where id = 1;
"""


def run(folder, *arguments, **variables):
    done = manage(folder, *arguments, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout and json.loads(done.stdout)


def execute(folder, script):
    with closing(sqlite3.connect(folder / "skysift.sqlite3")) as database:
        database.executescript(script)


def contents(folder, **variables):
    paths = (one for one in folder.glob("files/**/*") if one.is_file() and one.parent.name != "cache")
    files = {one.relative_to(folder): one.read_bytes() for one in paths}
    tables = run(folder, "shell", "-v0", "-c", EVERY_TABLE, **variables)
    # Each install's trail tells of its own backups and restores.
    tables["audit_entry"] = [row for row in tables["audit_entry"] if "'backup'" not in row]
    return tables, files


def test_every_table_and_file_survives_the_way_to_postgresql_and_back(postgres, tmp_path):
    first, _ = unpack(RELEASES[-1], tmp_path)
    second, third = tmp_path / "second", tmp_path / "third"
    there = {"SKYSIFT_DATABASE_URL": postgres.new_database()}
    execute(first, AWKWARD_ROWS)
    run(first, "backup", tmp_path / "a.tar", "--json")
    assert run(second, "restore", tmp_path / "a.tar", "--json", **there)["changed"] == []
    run(second, "backup", tmp_path / "b.tar", "--json", **there)
    run(third, "restore", tmp_path / "b.tar", "--json")
    original = contents(first)
    assert original == contents(second, **there) and original == contents(third)
    with closing(sqlite3.connect(third / "skysift.sqlite3")) as database:
        assert ("samples_sample", 500) in database.execute("select * from sqlite_sequence")
    refused = manage(second, "restore", tmp_path / "a.tar", **there)
    assert refused.returncode and "holds data already" in refused.stderr and "Traceback" not in refused.stderr
    (tmp_path / "by hand").mkdir()
    by_hand = "tar xf ../b.tar && sha256sum --check --quiet SHA256SUMS"
    subprocess.run(by_hand, shell=True, cwd=tmp_path / "by hand", check=True)


def test_text_that_postgresql_refuses_is_mended_and_reported(postgres, tmp_path):
    data, _ = unpack(RELEASES[-1], tmp_path)
    execute(data, UNFIT_ROWS)
    run(data, "backup", tmp_path / "a.tar", "--json")
    there = {"SKYSIFT_DATABASE_URL": postgres.new_database()}
    assert run(tmp_path / "new", "restore", tmp_path / "a.tar", "--json", **there)["changed"] == [
        "In jobs_job, the title of row 1 was cut to 250 characters.",
        "In samples_sample, the path of row 1 had a NUL character replaced.",
    ]


@contextmanager
def signed_in(folder, **variables):
    server = Server(folder, SKYSIFT_PROBE="false", **variables)
    try:
        with httpx.Client(base_url=server.url, timeout=30, trust_env=False) as client:
            client.get("/accounts/login/")
            form = {"username": "admin", "password": PASSWORD}
            answer = client.post("/accounts/login/", data=form, headers=csrf(client))
            assert answer.status_code == 302
            client.headers.update(csrf(client))
            yield client
    finally:
        server.stop()


def csrf(client):
    return {"X-CSRFToken": client.cookies["csrftoken"]}


def back_up_while_labelling(client, folder, path, **variables):
    """Gives the labels that were acknowledged, and how many of them before the backup began."""
    samples, given, stop = (
        client.get("/api/v1/samples/?dataset=skies").json()["results"],
        [],
        threading.Event(),
    )

    def label():
        for sample, key in zip(cycle(samples), cycle(("cumulus", "cirrus", "mixed", "clear_sky"))):
            answer = client.post("/api/v1/labels/", json={"sample": sample["id"], "label": key})
            given.append(answer.raise_for_status().json()["id"])
            if stop.wait(0.01):
                return

    with ThreadPoolExecutor() as pool:
        labelling = pool.submit(label)
        try:
            wait_for(lambda: len(given) > 3 or labelling.done())
            before = len(given)
            run(folder, "backup", path, "--json", **variables)
        finally:
            stop.set()
        labelling.result()
    return given, before


ONE_MOMENT = """
import json
from collections import Counter
from webapp.labeling import labels, verdicts

samples = list(Sample.objects.all())
past = labels.histories([one.pk for one in samples])
assert all(verdicts.resolve(past[one.pk]).label == one.label for one in samples)
tallied = Counter({(one.dataset_id, one.status, one.label): one.count for one in Tally.objects.all()})
assert tallied == Counter((one.dataset_id, one.status, one.label) for one in samples)
print(json.dumps(list(Label.objects.values_list("pk", flat=True))))
"""


def test_people_label_through_a_backup_and_go_on_in_the_restored_install(postgres, tmp_path):
    (folder, _), here = unpack(RELEASES[-1], tmp_path), {}
    run(folder, "shell", "-v0", "-c", SET_PASSWORD)
    storm = write(tmp_path / "a.png", encoded(picture(5, "sandstorm"), "PNG"))
    for name, there in (("postgresql", {"SKYSIFT_DATABASE_URL": postgres.new_database()}), ("sqlite", {})):
        with signed_in(folder, **here) as client:
            given, before = back_up_while_labelling(client, folder, tmp_path / f"{name}.tar", **here)
        folder, here = tmp_path / name, there
        run(folder, "restore", tmp_path / f"{name}.tar", "--json", **here)
        stored = [pk for pk in run(folder, "shell", "-v0", "-c", ONE_MOMENT, **here) if pk >= given[0]]
        assert before <= len(stored) < len(given) and stored == given[: len(stored)]
        assert run(folder, "predict", "--model", "1", storm, "--json", **here)[0]["label"] == "sandstorm"

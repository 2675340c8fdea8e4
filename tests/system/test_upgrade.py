"""Data as earlier releases wrote it: the first by hand, and later ones through tests/stored/write.py."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from ml.synthetic.satellite import write_series
from tests.pictures import encoded, picture, write
from tests.stored.releases import RELEASES, unpack
from tests.system.server import manage

FIRST_RELEASE = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

executor = MigrationExecutor(connection)
ours = ("accounts", "jobs", "weather", "samples", "labeling", "training", "satellite")
executor.migrate([(app, "0001_initial") for app in ours] + [("monitoring", "0002_initial")])
"""
ROWS = """
insert into accounts_user (id, username, role, password, is_superuser, first_name, last_name,
    email, is_staff, is_active, date_joined)
    values (1, 'duty', 'meteorologist', '', 0, '', '', '', 0, 1, '2027-01-01');
insert into samples_dataset (id, name, task, revision, created_at)
    values (1, 'skies', 'sky', 1, '2027-01-01');
insert into samples_sample (id, dataset_id, sha256, path, label, clock, clock_source,
    revision, split, created_at)
    select column1, 1, column1, column2, column3, '', '', 0, '', '2027-01-01' from (values
    (1, 'folder', 'cirrus'), (2, 'person', 'mixed'), (3, 'corrected', 'cumulus'),
    (4, 'undone', ''), (5, 'restored', 'cirrus'));
insert into labeling_label (id, sample_id, label, source, author_id, undoes_id, uuid, created_at)
    select *, lower(hex(randomblob(16))), '2027-01-01' from (values
    (1, 1, 'cirrus', 'folder', 1, null), (2, 2, 'mixed', 'person', 1, null),
    (3, 3, 'cirrus', 'folder', null, null), (4, 3, 'cumulus', 'person', 1, null),
    (5, 4, 'mixed', 'person', 1, null), (6, 4, '', 'undo', 1, 5),
    (7, 5, 'cirrus', 'folder', null, null), (8, 5, 'mixed', 'person', 1, null),
    (9, 5, 'cirrus', 'undo', 1, 8));
"""
COMPARE = """
import json
from webapp.labeling import labels, verdicts
from webapp.samples import tallies

past = labels.histories(range(6))
stored = Sample.objects.order_by("pk").values_list(*verdicts.Outcome._fields)
replayed = [verdicts.resolve(past[pk]) for pk in range(1, 6)]
print(json.dumps([list(stored), replayed, tallies.counts(Dataset.objects.get())]))
"""


def test_labels_from_the_first_release_keep_their_meaning(data, tmp_path):
    assert manage(data, "shell", "-c", FIRST_RELEASE).returncode == 0
    with closing(sqlite3.connect(data / "skysift.sqlite3")) as database:
        database.executescript(ROWS)
    assert manage(data, "export_labels", tmp_path / "labels.csv", "--dataset", "skies").returncode == 0
    exported = [line.split(",")[:2] for line in (tmp_path / "labels.csv").read_text().splitlines()[1:]]
    assert dict(exported) == {
        "folder": "cirrus",
        "person": "mixed",
        "corrected": "cumulus",
        "restored": "cirrus",
    }
    stored, replayed, (statuses, _) = json.loads(manage(data, "shell", "-v0", "-c", COMPARE).stdout)
    assert stored == replayed and (statuses["labelled"], statuses["open"]) == (4, 1)


SATELLITE_ROWS = """
insert into satellite_site (id, name) values (1, 'Fields');
insert into satellite_scene (id, site_id, name, date, file, mask, width, height, band_names, cloud_share)
    values (1, 1, '2024-06-10', '2024-06-10', 'old/2024-06-10.tif', 'old/2024-06-10_mask.tif', 48, 48,
    '["B02", "B03", "B04", "B05", "B08"]', 0.3);
insert into jobs_job (id, kind, title, queue, parameters, status, is_sent, cancel_requested, worker, claims,
    crashes, fraction, stage, result, error, created_at)
    values (1, 'remove_clouds', '', 'long', '{}', 'succeeded', 1, 0, '', 1, 0, 1, '', '{}', '', '2027-01-01');
insert into satellite_reconstruction (id, target_id, job_id, method, folder, summary, created_at)
    values (1, 1, 1, 'paper', 'old', '{"filled_pixels": 691}', '2027-01-01');
"""
BROWSE = """
import json
from django.test import Client

client = Client(headers={"host": "localhost"})
client.force_login(User.objects.create_superuser("chief"))
paths = ["/satellite/sites/1/", "/satellite/results/1/", "/api/v1/reconstructions/1/window/?layer=cloudy"]
print(json.dumps([client.get("/api/v1/scenes/1/").json(), [client.get(path).status_code for path in paths]]))
"""


def test_scenes_and_results_from_the_first_release_open(data):
    assert manage(data, "shell", "-c", FIRST_RELEASE).returncode == 0
    with closing(sqlite3.connect(data / "skysift.sqlite3")) as database:
        database.executescript(SATELLITE_ROWS)
    write_series(data / "files/old", date(2024, 6, 30), size=48)
    for name in ("filled.tif", "uncertainty.tif"):
        shutil.copy(data / "files/old/2024-06-30.tif", data / "files/old" / name)
    assert manage(data, "migrate").returncode == 0
    scene, statuses = json.loads(manage(data, "shell", "-v0", "-c", BROWSE).stdout)
    assert (scene["scale"], scene["offset"], statuses) == (1, 0, [200] * 3)


MODEL_ROWS = """
insert into jobs_job (id, kind, title, queue, parameters, status, is_sent, cancel_requested, worker, claims,
    crashes, fraction, stage, result, error, created_at)
    values (1, 'train', '', 'long', '{}', 'succeeded', 1, 0, '', 1, 0, 1, '', '{}', '', '2027-01-01');
update samples_dataset set task = 'sandstorm';
insert into training_snapshot (id, dataset_id, split_method, created_at)
    values (1, 1, 'images', '2027-01-01'), (2, 1, 'images', '2027-01-01');
insert into training_snapshotitem (snapshot_id, sample_id, label, split, weather)
    values (1, 1, 'other', 'train', '{}'), (2, 1, 'other', 'test', '{}'), (1, 2, 'other', 'validation', '{}');
"""
VERSION_ROW = """
insert into training_modelversion (id, snapshot_id, job_id, folder, card, created_at)
    values (1, 2, 1, 'old', ?, '2027-01-01')
"""
OPEN_MODEL = """
import json
from django.test import Client

client = Client(headers={"host": "localhost"})
client.force_login(User.objects.create_superuser("chief"))
paths = ["/models/", "/models/1/", "/models/1/try/", "/api/v1/models/1/card/", "/api/v1/models/1/archive/"]
sides = list(Sample.objects.order_by("pk").values_list("side", flat=True)[:3])
print(json.dumps([ModelVersion.objects.get().task, sides, [client.get(path).status_code for path in paths]]))
"""


def test_models_from_the_first_release_open_and_pictures_keep_their_sides(data, tmp_path):
    assert manage(data, "shell", "-c", FIRST_RELEASE).returncode == 0
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/format_1", data / "files/old")
    with closing(sqlite3.connect(data / "skysift.sqlite3")) as database, database:
        database.executescript(ROWS + MODEL_ROWS)
        database.execute(VERSION_ROW, [(folder / "model.json").read_text()])
    storm = write(tmp_path / "a.png", encoded(picture(5, "sandstorm"), "PNG"))
    assert manage(data, "predict", "--model", "1", storm).stdout.startswith("sandstorm")
    opened = json.loads(manage(data, "shell", "-v0", "-c", OPEN_MODEL).stdout)
    assert opened == ["sandstorm", ["test", "validation", None], [200] * 5]


CONTENTS = """
import json
from django.test import Client

client = Client(headers={"host": "localhost"})
client.force_login(User.objects.get(username="admin"))
lists = "users datasets samples labels readings weather-imports deployments frames events scenes"
found = {name: client.get(f"/api/v1/{name}/").json()["results"] for name in lists.split()}
found["filled"] = client.get("/api/v1/reconstructions/1/").json()["summary"]["filled_pixels"]
found["comments"] = list(Event.objects.get().log.values_list("text", flat=True))
tables = [Dataset, Station, ModelVersion, Prediction, Camera, Event, Site, Reconstruction]
paths = [one.objects.first().get_absolute_url() for one in tables] + ["/monitor/", "/api/v1/frames/1/image/"]
paths += ["/api/v1/models/1/archive/", "/api/v1/reconstructions/1/window/?layer=filled"]
found["broken"] = [path for path in paths if client.get(path).status_code != 200]
print(json.dumps(found))
"""


@pytest.mark.parametrize("way", ["folder", "backup", "backup into PostgreSQL"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_what_a_release_wrote_still_opens(release, way, tmp_path, request):
    (data, backup), variables = unpack(release, tmp_path), {}

    def run(*arguments):
        done = manage(data, *arguments, **variables)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def column(table, *names):
        return [tuple(row[name] for name in names) for row in found[table]]

    if "PostgreSQL" in way:
        variables["SKYSIFT_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    if way != "folder":
        data = tmp_path / "restored"
        run("restore", backup, "--json")
    files = run("check_files", "--json")
    assert (files["orphaned"], files["recent"], files["first_seen"]) == ([], [], 0)
    found = run("shell", "-v0", "-c", CONTENTS)
    assert found["broken"] == []
    assert column("users", "username", "role") == [(one, one) for one in ("admin", "meteorologist", "viewer")]
    assert column("datasets", "name", "labelled") == [("sandstorm-cameras", 0), ("skies", 1), ("storms", 20)]
    assert [one[1:] for one in column("labels", "dataset", "label", "source") if one[0] == "skies"] == [
        *(("cirrus", "person"), ("night", "person"), ("mixed", "person"), ("", "undo"))
    ]
    third = next(one for one in found["samples"] if one["path"].endswith("20240503_100000.jpg"))
    assert (third["label"], third["reading"]["temperature_c"]) == ("sandstorm", 3.5)
    assert "2024-05-11T06:00:00.123456Z" in dict(column("frames", "time", "outcome"))
    assert (column("events", "verdict"), found["comments"]) == ([("confirmed",)], ["Synthetic: 沙尘暴"])
    assert [len(found[name]) for name in ("readings", "deployments", "scenes")] == [10, 1, 2]
    assert found["filled"] > 0
    if way == "folder":
        storm = write(tmp_path / "a.png", encoded(picture(5, "sandstorm"), "PNG"))
        assert run("predict", "--model", "1", storm, "--json")[0]["label"] == "sandstorm"
        assert manage(data, "undo_weather", found["weather-imports"][0]["batch"]).returncode == 0

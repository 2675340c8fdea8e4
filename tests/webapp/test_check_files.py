import io
import json
import os
import time
from contextlib import suppress

import pytest
from django.core.management import CommandError, call_command

from tests.cameras import shot
from tests.pictures import write, write_pictures
from tests.webapp.helpers import import_log
from tests.webapp.live.helpers import add_camera
from webapp.audit.models import Entry
from webapp.core.storage import stored_path
from webapp.importing.images import Destination, Importer, import_folder
from webapp.monitoring import retention
from webapp.monitoring.frames import receive
from webapp.safekeeping import inventory
from webapp.safekeeping.checking import NewResults, check_files
from webapp.safekeeping.orphans import find_orphans, remove_orphans
from webapp.samples.models import Sample
from webapp.samples.station_data import undo_import
from webapp.satellite.scenes import add_scenes
from webapp.weather.models import LogImport

SOUND = {"missing": [], "altered": []}


@pytest.fixture(autouse=True)
def migrated(monkeypatch):
    """The test database is, and must not be paired with a folder."""
    monkeypatch.setattr("webapp.core.data_folder.migrate", lambda: None)


def check(*options):
    out, has_failed = io.StringIO(), True
    with suppress(CommandError):
        call_command("check_files", "--json", *options, stdout=out)
        has_failed = False
    result = json.loads(out.getvalue())
    assert has_failed == bool(result["missing"] or result["altered"])
    return result | {fault: [one["path"] for one in result[fault]] for fault in SOUND}


def make_old(*names):
    for name in names:
        os.utime(stored_path(name), (time.time() - 2 * 86400,) * 2)


def test_every_kind_of_file_is_found_missing_or_altered(version, reconstruction, admin, settings):
    settings.ENCODING_CACHE.unlink()
    import_log("time,temperature\n2024-05-01 10:00,20")
    receive(add_camera(), shot("storm"))
    admin.get(Sample.objects.first().picture_url).getvalue()
    first, names = check(), sorted(inventory.on_disk())
    assert first["files"] == len(names) and first["first_seen"] > 0
    assert [first[word] for word in (*SOUND, "orphaned", "recent")] == [[]] * 4
    assert {name.split("/")[0] for name in names} == set(inventory.FOLDERS) - {"videos", "experiments"}
    for name in names:
        content = bytearray(stored_path(name).read_bytes())
        content[len(content) // 4] ^= 1
        stored_path(name).write_bytes(content)
    assert sorted(check()["altered"]) == sorted(check()["altered"]) == names
    for name in names:
        stored_path(name).unlink()
    assert sorted(check()["missing"]) == names


def test_a_model_that_is_timed_again_may_change_its_card_but_not_its_weights(version):
    check()
    version.card["forms"] = [{"name": "torch", "is_accurate": True}]
    version.save()
    for name in ("model.json", "model.safetensors"):
        write(version.path / name, json.dumps(version.card))
    assert check()["altered"] == [f"{version.folder}/model.safetensors"]


def test_what_is_removed_on_purpose_during_a_check_is_not_missed():
    import_log("time,temperature\n2024-05-01 10:00,20")
    frame = receive(add_camera(), shot("storm"))

    def meanwhile(step):
        if not step.fraction:
            retention._remove([frame])
            undo_import(LogImport.objects.get().batch)

    findings = check_files(meanwhile)
    assert len(findings.missing) == 3 and findings.confirmed() == SOUND


def test_orphans_go_but_work_in_progress_and_strangers_stay(dataset):
    old = [f"images/ab/{'ab' * 32}", "frames/1/2024-05-01/a", "images/ab/.partial-x"]
    fresh = [f"images/cd/{'cd' * 32}", ".partial-y/files/a.tif"]
    for name in (*old, *fresh, "models/lost/model.json", "notes.txt", "scratch/1-1/a", "uploads/1-a/b"):
        write(stored_path(name), "x")
    make_old(*old, "scratch/1-1/a", *(one.file_name for one in dataset.samples.all()))
    found = check()
    assert found["orphaned"] == sorted([*old, "models/lost/model.json", "notes.txt"])
    assert (found["recent"], found["removed"]) == (sorted(fresh), 0)
    assert check("--remove-orphans")["removed"] == 4
    assert str(Entry.objects.get()) == "deleted orphaned files 4"
    after = check()
    assert (after["orphaned"], after["recent"], after["missing"]) == (["notes.txt"], sorted(fresh), [])
    assert stored_path("scratch/1-1/a").exists() and not stored_path("models/lost").exists()


def test_a_database_that_was_lost_does_not_take_the_files_with_it():
    model = write(stored_path("models/a/model.json"), "{}")
    with pytest.raises(CommandError, match="may be the wrong one"):
        call_command("check_files", "--remove-orphans")
    assert model.exists()


@pytest.mark.parametrize("removal_comes_first", [True, False])
def test_an_import_that_counts_on_an_orphan_keeps_it(tmp_path, monkeypatch, removal_comes_first):
    import_folder(write_pictures(tmp_path, "a.jpg"), Destination("skies", "sky"))
    make_old(name := Sample.objects.get().file_name)
    Sample.objects.all().delete()
    orphans, add, removed = find_orphans().orphaned, Importer.add, []

    def add_beside_removal(importer, batch):
        """By now the import has found the file in place."""
        steps = [lambda: add(importer, batch), lambda: removed.append(remove_orphans(orphans))]
        for step in reversed(steps) if removal_comes_first else steps:
            step()

    monkeypatch.setattr(Importer, "add", add_beside_removal)
    import_folder(tmp_path, Destination("skies", "sky"))
    assert (orphans, removed) == ([name], [int(removal_comes_first)])
    assert stored_path(name).read_bytes() == (tmp_path / "a.jpg").read_bytes()


def test_the_scheduler_walks_through_the_results_only_when_there_are_new_ones(scenes, tmp_path, monkeypatch):
    scheduler, walks, results = NewResults(), [], inventory.results
    monkeypatch.setattr(inventory, "results", lambda: walks.append(1) or results())
    scheduler.record_checksums(), scheduler.record_checksums()
    assert len(walks) == 1
    add_scenes("Another", tmp_path / "series/2024-06-10.tif")
    scheduler.record_checksums()
    assert len(walks) == 2 and all(file.digest for file in results())

"""Races and damage, step by step. tests/system/test_backups.py has real processes and both databases."""

import io
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection

from ml.errors import InputError
from tests.cameras import shot, write_video
from tests.pictures import write
from tests.webapp.helpers import work_off_queue
from tests.webapp.live.helpers import add_camera
from webapp.audit.models import Entry
from webapp.core.storage import stored_path
from webapp.importing.images import Destination
from webapp.importing.packs import launch_pack
from webapp.jobs.claim import Claim
from webapp.jobs.models import Job
from webapp.labeling import labels
from webapp.labeling.models import Label
from webapp.monitoring import retention
from webapp.monitoring.frames import receive
from webapp.monitoring.models import Frame, VideoScan
from webapp.monitoring.videos import launch_scan
from webapp.probe.upkeep import refresh_probes
from webapp.safekeeping import archive, inventory
from webapp.safekeeping.backing_up import back_up
from webapp.safekeeping.checking import check_files, record_checksums
from webapp.safekeeping.orphans import find_orphans
from webapp.safekeeping.restoring import restore
from webapp.samples.models import Dataset, Sample
from webapp.satellite.deleting import delete_scene
from webapp.satellite.models import Experiment
from webapp.satellite.scenes import add_scenes

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def migrated(monkeypatch):
    """The test database is, and must not be paired with a folder."""
    monkeypatch.setattr("webapp.core.data_folder.migrate", lambda: None)


@pytest.fixture
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("backups")


@pytest.fixture
def wipe(settings, tmp_path_factory):
    def wipe():
        call_command("flush", interactive=False)
        settings.MEDIA_ROOT = tmp_path_factory.mktemp("restored")
        return settings.MEDIA_ROOT

    return wipe


def rewritten(path, change):
    """With checksums that fit. `change` gets and gives a member's name and content."""
    with tarfile.open(path) as tar, archive.writing(path.with_name("rewritten.tar")) as writer:
        for member in tar.getmembers()[:-1]:
            name, content = change(member.name, tar.extractfile(member).read())
            writer.add(name, io.BytesIO(content))
    return path.with_name("rewritten.tar").read_bytes()


def with_header(path, change):
    def changed(name, content):
        header = json.loads(content) if name == archive.HEADER else None
        return name, json.dumps(header | change(header)).encode() if header else content

    return rewritten(path, changed)


def test_writers_go_on_and_the_backup_keeps_to_its_moment(dataset, admin, folder, wipe):
    camera, sample = add_camera(), dataset.samples.filter(label="other").first()
    gone, kept = (receive(camera, shot(kind)) for kind in ("storm", "clear"))

    def write_meanwhile():
        labels.give(Label(sample=sample, label="sandstorm", author=admin.user))
        retention._remove([gone])
        connection.close()

    def meanwhile(step):
        if not steps:
            with ThreadPoolExecutor() as other:
                other.submit(write_meanwhile).result(timeout=20)
        steps.append(step)

    steps = []
    result = back_up(folder, meanwhile)
    assert (Label.objects.count(), result["missing"], result["files"]) == (21, [], 21)
    wipe()
    restore(next(folder.iterdir()))
    assert (Label.objects.count(), Sample.objects.get(pk=sample.pk).label) == (20, "other")
    assert dict(Frame.objects.values_list("pk", "keep")) == {gone.pk: "removed", kept.pk: "brief"}
    assert check_files().missing == []


def test_a_scene_that_is_deleted_meanwhile_is_named_as_missing(scenes, admin, folder):
    def meanwhile(step):
        if step.stage == "Saving files" and scenes[0].pk:
            delete_scene(scenes[0], admin.user)

    owner = f"scene {scenes[0].pk}"
    assert [one["owner"] for one in back_up(folder, meanwhile)["missing"]] == [owner] * 3


def test_a_lost_frame_can_still_be_mended_after_a_restore(folder, wipe):
    frame = receive(add_camera(), shot("storm"))
    frame.file_path.unlink()
    assert [one["path"] for one in back_up(folder / "a.tar")["missing"]] == [frame.file_name]
    wipe()
    restore(folder / "a.tar")
    assert [one.name for one in check_files().missing] == [frame.file_name]


def test_videos_experiments_and_odd_names_come_back(scenes, admin, tmp_path, folder, wipe):
    def stored():
        return {name: stored_path(name).read_bytes() for name in inventory.on_disk()}

    add_scenes("Odd", write(tmp_path / "tiles\\沙尘 2024-06-10.tif", scenes[2].path.read_bytes()))
    video = write_video(tmp_path / "a.mp4", ("clear", 1), ("storm", 3))
    launch_scan(ContentFile(video.read_bytes(), "a.mp4"), admin.user)
    form = {"target": scenes[3].pk, "references": [scenes[0].pk], "experiment": ""}
    admin.post(f"{scenes[0].site.get_absolute_url()}remove-clouds/", form)
    work_off_queue()
    record_checksums()
    before = stored()
    assert any("\\" in name for name in before)
    back_up(folder / "a.tar")
    wipe()
    restore(folder / "a.tar")
    assert stored() == before and find_orphans() == ([], [])
    VideoScan.objects.get().frame_path(0).write_bytes(b"x")
    Experiment.objects.get().path("truth.png").unlink()
    found = check_files()
    assert [[one.owner for one in files] for files in (found.altered, found.missing)] == [
        [f"video {VideoScan.objects.get().pk}"],
        [f"experiment {Experiment.objects.get().pk}"],
    ]


def test_an_empty_install_is_taken_for_the_wrong_one(folder):
    with pytest.raises(InputError, match="nothing to back up"):
        back_up(folder)
    assert not list(folder.iterdir())


def test_a_backup_and_a_restore_are_audited(admin, folder, wipe):
    def trail():
        return list(Entry.objects.order_by("pk").values_list("request", "name"))

    admin.post("/accounts/", {"name": "script"})
    earlier = trail()
    back_up(path := folder / "a.tar")
    assert trail() == [*earlier, ("skysift backup", str(path))]
    wipe()
    restore(path)
    assert trail() == [*earlier, ("skysift restore", str(path))]


def test_jobs_that_had_not_ended_go_on_or_fail_visibly(dataset, folder, wipe):
    refresh_probes()
    launch_pack(ContentFile(b""), "a.zip", Destination("frames", "sandstorm"))
    for job in Job.objects.all():
        Claim.take(job.pk, "a worker")
    back_up(folder / "a.tar")
    wipe()
    restore(folder / "a.tar")
    probe, pack = Job.objects.order_by("pk")
    assert (probe.status, probe.is_sent, pack.status) == ("queued", False, "failed")
    assert "backup" in pack.error and pack.finished_at


def test_an_earlier_backup_is_restored_at_its_own_migrations(dataset, folder, wipe):
    def before_safekeeping(header):
        return {"migrations": [one for one in header["migrations"] if one[0] != "safekeeping"]}

    back_up(folder / "a.tar")
    earlier = write(folder / "earlier.tar", with_header(folder / "a.tar", before_safekeeping))
    wipe()
    try:
        restore(earlier)
        assert "safekeeping_checksum" not in connection.introspection.table_names()
    finally:
        call_command("migrate", verbosity=0)
    assert Label.objects.count() == check_files().files == 20


def test_a_lost_file_is_named_and_the_rest_is_saved(dataset, folder):
    lost, altered = dataset.samples.all()[:2]
    lost.file_path.unlink()
    altered.file_path.write_bytes(b"x")
    result = back_up(folder / "a.tar")
    found = [one["path"] for fault in ("missing", "altered") for one in result[fault]]
    assert (found, result["files"]) == ([lost.file_name, altered.file_name], 19)


def test_a_backup_is_private_whole_or_absent_and_overwrites_nothing(dataset, folder):
    def interrupt(step):
        if step.stage == "Saving files":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        back_up(folder / "a.tar", interrupt)
    assert not list(folder.iterdir())
    back_up(folder / "a.tar")
    assert (folder / "a.tar").stat().st_mode & 0o777 == 0o600
    for name, cause in {"a.tar": "exists already", "no/a.tar": "no folder", "unmounted": "no folder"}.items():
        with pytest.raises(InputError, match=cause):
            back_up(folder / name)
    with pytest.raises(InputError, match="holds data already"):
        restore(folder / "a.tar")


def test_a_bad_backup_is_refused_with_its_cause_and_leaves_nothing(dataset, folder, wipe):
    back_up(path := folder / "a.tar")
    whole, picture = path.read_bytes(), dataset.samples.first()
    with tarfile.open(path) as tar:
        member, sums = tar.getmember(f"files/{picture.file_name}"), tar.getmember(archive.SUMS)

    def flipped(place):
        return whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]

    def without_samples(name, content):
        return name.replace("tables/samples_sample", "elsewhere"), content

    cases = [
        ("not a backup", b""),
        ("not a backup", picture.file_path.read_bytes()),
        *(
            ("cut short", whole[:end])
            for end in (100, 600, member.offset, member.offset_data + 9, sums.offset)
        ),
        ("cut short", whole[: sums.offset_data + sums.size - 1]),
        (f"damaged: files/{picture.file_name}", flipped(member.offset_data)),
        ("damaged: backup.json", flipped(512)),
        ("damaged: what is near byte", flipped(member.offset)),
        ("damaged", whole[: member.offset] + whole[sums.offset :]),
        ("newer skysift", with_header(path, lambda header: {"format": 2})),
        ("newer skysift", with_header(path, lambda old: {"migrations": [*old["migrations"], ["jobs", "9"]]})),
        ("damaged", rewritten(path, lambda name, content: (name.replace("files/", "../"), content))),
        ("damaged", rewritten(path, lambda name, content: (name.replace("files/", f"{folder}/"), content))),
        ("refused the backup's rows", rewritten(path, without_samples)),
    ]
    files = wipe()
    for cause, content in cases:
        with pytest.raises(InputError, match=cause):
            restore(write(folder / "bad.tar", content))
        assert not Dataset.objects.exists() and [one.name for one in files.rglob("*")] in ([], ["scratch"])
    write(files / picture.file_name, "another")
    with pytest.raises(InputError, match="overwrites nothing"):
        restore(path)
    (files / picture.file_name).unlink()
    assert restore(path)["files"] == 20 and check_files().missing == []

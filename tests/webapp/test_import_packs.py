"""Zips and videos."""

import csv
import io
import zipfile
from datetime import UTC, datetime

import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command

from tests.cameras import view, write_video
from tests.pictures import encoded, picture, write, write_pictures
from tests.webapp.helpers import work_off_queue
from webapp.core import archives
from webapp.importing.images import Destination, import_folder
from webapp.samples.models import Sample

TO = Destination("frames", "sandstorm", "Gate", "UTC")


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return file.getvalue()


def facts(dataset):
    return set(
        Sample.objects.filter(dataset__name=dataset).values_list(
            "path", "label", "split", "captured_at", "sha256"
        )
    )


@pytest.mark.parametrize("top", ["", "sandstorm/", "sandstorm\\"])
def test_a_zip_gives_what_its_folder_does(tmp_path, top):
    paths = [
        "test/Other/20240501_132005.jpg",
        "train/1_sandstorm/b.jpg",
        "c.jpg",
        "__MACOSX/._c.jpg",
        "Thumbs.db",
    ]
    folder = write_pictures(tmp_path / "sandstorm", *paths)
    entries = {top + path.replace("/", top[-1:] or "/"): (folder / path).read_bytes() for path in paths}
    packed = import_folder(
        write(
            tmp_path / "Downloads/sandstorm (1).zip" if top else tmp_path / "sandstorm.zip", zipped(entries)
        ),
        TO,
    )
    assert packed == import_folder(folder, Destination("unpacked", "sandstorm", "Gate", "UTC"))
    assert len(facts("frames")) == 3 and facts("frames") == facts("unpacked")


def test_entries_write_nowhere_and_bad_ones_cost_only_themselves(tmp_path):
    entries = {
        "../../out.jpg": encoded(picture(1)),
        "/tmp/skysift-out.jpg": encoded(picture(2)),
        "bad.jpg": b"x" * 99,
    }
    entries |= {"inner.dat": zipped({"a.jpg": b""}), "huge.jpg": bytes(100_000_001)}
    report = import_folder(write(tmp_path / "in/a.bin", zipped(entries)).parent, TO)
    assert report.imported == 2 and [one.name for one in tmp_path.rglob("*.*")] == ["a.bin"]
    assert [one["reason"][:18] for one in report.rejected] == [
        "Not a JPEG, PNG, W",
        "The file is larger",
        "A zip inside a zip",
    ]
    assert sorted(Sample.objects.values_list("path", flat=True)) == [
        "a.bin/out.jpg",
        "a.bin/tmp/skysift-out.jpg",
    ]


def test_a_zip_that_is_damaged_or_past_a_limit_is_refused_with_its_cause(tmp_path, monkeypatch):
    def reason(content):
        [one] = import_folder(write(tmp_path / "a.zip", content), TO).rejected
        return one["reason"]

    whole = zipped({"a.jpg": encoded(picture())})
    assert "damaged or incomplete" in reason(whole[:-30])
    assert "damaged inside" in reason(whole[:200] + bytes(50) + whole[250:])
    assert "another method" in reason(zipped({"a.jpg": b"x"}, zipfile.ZIP_BZIP2))
    monkeypatch.setattr(archives, "FREE_BYTES", 10**6)
    assert "too much for its size" in reason(zipped({"a.jpg": bytes(10**7)}))
    monkeypatch.setattr(archives, "MAX_LISTING_BYTES", 1000)
    assert "more than 500,000 files" in reason(zipped({f"{one}.jpg": b"" for one in range(100)}))


def test_a_video_gives_frames_timed_from_its_name_and_labelled_by_its_folder(tmp_path):
    (tmp_path / "in/sandstorm").mkdir(parents=True)
    video = write_video(tmp_path / "a.mp4", *[("storm", 5)] * 5).rename(
        tmp_path / "in/sandstorm/20240501_235950.jpg"
    )
    write(
        tmp_path / "in/other/clips.zip",
        zipped({"untimed.mkv": write_video(tmp_path / "a.mkv", ("clear", 3)).read_bytes()}),
    )
    assert import_folder(tmp_path / "in", TO).imported == 4
    rows = list(Sample.objects.order_by("pk").values_list("path", "label", "captured_at"))
    assert rows[0] == ("other/clips.zip/untimed@00000.00s.jpg", "other", None)
    assert {one[1] for one in rows[1:]} == {"sandstorm"}
    assert [round((one[2] - datetime(2024, 5, 2, tzinfo=UTC)).total_seconds()) for one in rows[1:]] == [
        -10,
        0,
        10,
    ]
    assert import_folder(video, TO).duplicates == 3


def test_frames_keep_their_times_through_an_export_and_a_change_of_daylight_saving(tmp_path):
    folder = write_pictures(tmp_path, *(f"cam_20241027_015950@{seconds:08.2f}s.jpg" for seconds in (0, 3700)))
    import_folder(folder, Destination("frames", "sandstorm", "Gate", "Europe/Berlin"))
    assert [f"{one.captured_at:%T}" for one in Sample.objects.order_by("pk")] == ["23:59:50", "01:01:30"]


def test_the_api_imports_a_pack_at_once_or_as_a_job_and_reports_each_file(meteorologist):
    content = zipped({"other/a.jpg": encoded(view("clear")), "notes.txt": b"x"})
    given = {"dataset": "frames", "task": "sandstorm"}
    job = meteorologist.post("/api/v1/packs/", given | {"file": ContentFile(content, "a.zip")}).json()
    work_off_queue()
    later = meteorologist.get(f"/api/v1/packs/{job['id']}/").json()["result"]
    at_once = meteorologist.post(
        "/api/v1/imports/images/", given | {"files": [ContentFile(content, "a.zip")]}
    ).json()
    for report, outcome in ((later, "imported"), (at_once, "duplicate")):
        assert [(one["path"], one["outcome"], one["label"]) for one in report["files"]] == [
            ("notes.txt", "refused", ""),
            ("other/a.jpg", outcome, "other"),
        ]


def test_the_command_takes_a_pattern_that_corrects_an_earlier_time_and_writes_a_report(tmp_path):
    folder = write_pictures(tmp_path / "in", "=20200101000000 01.05.24 13h20.jpg", "other.jpg")
    import_folder(folder, TO)
    options = [
        "--dataset",
        "frames",
        "--task",
        "sandstorm",
        "--station",
        "Gate",
        "--report",
        tmp_path / "report.csv",
    ]
    call_command("import_images", folder, *options, "--time-pattern", "%d.%m.%y %Hh%M")
    assert Sample.objects.first().captured_at == datetime(2024, 5, 1, 13, 20, tzinfo=UTC)
    first, second = csv.DictReader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines())
    assert (first["path"][:2], first["time_source"], second["time"]) == ("'=", "pattern", "")
    assert "pattern gives no time" in second["remark"]

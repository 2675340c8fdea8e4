from datetime import UTC, datetime

import pytest
from django.core.files.base import ContentFile
from PIL import ExifTags, Image

from ml.errors import InputError
from ml.tasks import SANDSTORM, SKY
from tests.pictures import encoded, picture, write, write_pictures
from tests.webapp.helpers import import_log
from webapp.importing.capture_time import TimePattern, capture_time
from webapp.importing.examining import NO_ZONE
from webapp.importing.folders import place
from webapp.importing.images import CONFLICT, Destination, import_folder
from webapp.labeling.models import Label
from webapp.samples.models import Dataset, Sample

TO_SKY = Destination("skies", "sky")


@pytest.mark.parametrize(
    ("root", "path", "task", "expected"),
    [
        ("data", "train/cumulus/a.jpg", SKY, ("cumulus", "train", "")),
        ("MGCD", "Test/4_clearsky/a.jpg", SKY, ("clear_sky", "test", "")),
        ("data", "Clear Sky/2024-05-01/a.jpg", SKY, ("clear_sky", "", "")),
        ("data", "Ns/test/a.jpg", SKY, ("cumulonimbus", "test", "")),
        ("cirrus", "a.jpg", SKY, ("cirrus", "", "")),
        ("test", "cirrus/a.jpg", SKY, ("cirrus", "test", "")),
        ("data", "ST01/2024-05-01/a.jpg", SKY, ("", "", "ST01")),
        ("data", "01_St/a.jpg", SKY, ("stratocumulus", "", "")),
        ("data", "train/3/a.jpg", SKY, ("", "train", "3")),
        ("data", "a.jpg", SKY, ("", "", "")),
        ("data", "cumulus/doubtful/a.jpg", SKY, ("", "", "doubtful")),
        ("data", "cumulus/存疑/a.jpg", SKY, ("", "", "存疑")),
        ("sandstorm", "train/other/a.jpg", SANDSTORM, ("other", "train", "")),
        ("sandstorm", "sandstorm/a.jpg", SANDSTORM, ("sandstorm", "", "")),
        ("sandstorm", "a.jpg", SANDSTORM, ("", "", "sandstorm")),
    ],
)
def test_folders_give_class_and_split(root, path, task, expected):
    assert place(path, root, task) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("image-20221023210636.jpg", "2022-10-23T21:06:36"),
        ("ccd1_20221023_210636.jpg", "2022-10-23T21:06:36"),
        ("site_2008_08_07_103137.jpg", "2008-08-07T10:31:37"),
        ("20230205160245_00160.jpg", "2023-02-05T16:02:45"),
        ("cam_01_20200730111229020_MOTION.jpg", "2020-07-30T11:12:29"),
        ("2024-05-01/13-20-05.jpg", "2024-05-01T13:20:05"),
        ("2022-09-28/001/jpg/09/52/15[R][0@0][0].jpg", "2022-09-28T09:52:15"),
        ("skyimageC1.a1.20160414.162830.jpg.20160414162830.jpg", "2016-04-14T16:28:30"),
        ("192.0.2.64_01_20200730111229020_MOTION_DETECTION.jpg", "2020-07-30T11:12:29"),
        ("2022-09-28/001/dav/09/09.52.15-09.53.00[M][0@0][0].dav", "2022-09-28T09:52:15"),
        ("2024-05-01_01-20-05_PM.jpg", "2024-05-01T13:20:05"),
        ("2024-05-01T13-20-05-0500.jpg", "2024-05-01T13:20:05-05:00"),
        ("20240501_132005-0500.jpg", "2024-05-01T13:20:05"),
        ("19691231_190005.jpg", None),
        ("2024/05/01/132005.jpg", "2024-05-01T13:20:05"),
        ("20240501/20240501_132005.jpg", "2024-05-01T13:20:05"),
        ("sky_20240501_1320.jpg", "2024-05-01T13:20:00"),
        ("2024-05-01T13-20-05Z.jpg", "2024-05-01T13:20:05+00:00"),
        ("20240501T132005+0800.jpg", "2024-05-01T13:20:05+08:00"),
        ("2024-05-01/0001.jpg", None),
        ("export_20240501_132005/a.jpg", None),
        ("2024-05-01/2024-05-01.jpg", None),
        ("20241345_132005.jpg", None),
        ("19700101_000012.jpg", None),
        ("IMG_0042.jpg", None),
    ],
)
def test_times_come_from_paths(path, expected):
    clock = capture_time(path, picture())
    assert (clock and clock.time.isoformat()) == expected


@pytest.mark.parametrize(
    ("path", "expected"), [("20240501_cam12_1320.jpg", "13:20"), ("20240501_0001_1320.jpg", None)]
)
def test_a_pattern_takes_whole_numbers_and_no_guess(path, expected):
    found = TimePattern("%Y%m%d*%H%M").written(path)
    assert [text[11:16] for text, _ in found] == [expected] * bool(expected)


def test_times_come_from_exif_when_the_name_has_none(tmp_path):
    exif = Image.Exif()
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    tags[ExifTags.Base.DateTimeOriginal] = "2024:05:01 13:20:05"
    write(tmp_path / "local.jpg", encoded(picture(1), exif=exif))
    tags[ExifTags.Base.OffsetTimeOriginal] = "-03:00"
    write(tmp_path / "offset.jpg", encoded(picture(2), exif=exif))
    import_folder(tmp_path, Destination("skies", "sky", timezone="Asia/Shanghai"))
    assert list(Sample.objects.order_by("path").values_list("captured_at", "clock_source")) == [
        (datetime(2024, 5, 1, 5, 20, 5, tzinfo=UTC), "exif"),
        (datetime(2024, 5, 1, 16, 20, 5, tzinfo=UTC), "exif"),
    ]


def test_a_bad_file_is_refused_by_name_and_the_rest_goes_in(tmp_path):
    write_pictures(tmp_path, "cumulus/good.jpg", "__MACOSX/cumulus/._good.jpg", ".hidden.jpg", "Thumbs.db")
    write(tmp_path / "cumulus/cut.jpg", encoded(picture(size=(300, 300)))[:2000])
    write(tmp_path / "notes.txt", "not a picture")
    (tmp_path / "dangling.jpg").symlink_to(tmp_path / "gone.jpg")
    (tmp_path / "loop").symlink_to(tmp_path)
    report = import_folder(tmp_path, TO_SKY)
    assert [one["path"] for one in report.rejected] == ["cumulus/cut.jpg", "dangling.jpg", "notes.txt"]
    assert "incomplete" in report.rejected[0]["reason"]
    sample = Sample.objects.get()
    assert (sample.path, sample.label, sample.labels.get().source) == (
        "cumulus/good.jpg",
        "cumulus",
        "folder",
    )
    assert sample.file_path.read_bytes() == (tmp_path / "cumulus/good.jpg").read_bytes()


def test_importing_again_changes_nothing(tmp_path):
    write_pictures(tmp_path, "cumulus/a.jpg", "b.jpg")
    import_folder(tmp_path, TO_SKY)
    again = import_folder(tmp_path, TO_SKY)
    assert (again.imported, again.duplicates, again.labelled) == (0, 2, 0)
    assert (Sample.objects.count(), Label.objects.count()) == (2, 1)


def test_one_picture_in_two_classes_is_one_sample_and_goes_to_review(tmp_path):
    for path in ("cirrus/a.jpg", "cumulus/b.jpg"):
        write(tmp_path / path, encoded(picture()))
    report = import_folder(tmp_path, TO_SKY)
    assert (report.imported, report.duplicates, report.notes) == (1, 1, {CONFLICT: 1})
    assert (Sample.objects.get().label, Sample.objects.get().status) == ("cirrus", "disputed")


def test_a_time_without_a_zone_waits_for_one(tmp_path, meteorologist):
    report = import_folder(
        write_pictures(tmp_path, "20240501_180000.jpg"), Destination("skies", "sky", "Kashgar")
    )
    import_log("time,temperature\n2024-05-01T10:00Z,20\n2024-05-01T18:00Z,5", timezone="")
    sample = Sample.objects.get()
    assert (sample.captured_at, sample.reading, report.notes) == (None, None, {NO_ZONE: 1})
    settings = {"name": "Kashgar", "timezone": "Asia/Shanghai", "tolerance_minutes": 30}
    meteorologist.post(sample.station.get_absolute_url(), settings)
    facts = dict(Sample.objects.get().facts)
    assert (facts["Time"], facts["Temperature"]) == ("2024-05-01 18:00:00 CST", "20.0 °C")


def test_importing_again_supplies_a_forgotten_station_zone_and_label(tmp_path):
    import_log("time,temperature\n2024-05-01 18:00,20")
    import_folder(write_pictures(tmp_path / "first", "20240501_180000.jpg"), TO_SKY)
    second = write_pictures(tmp_path / "second", "cirrus/20240501_180000.jpg")
    import_folder(second, Destination("skies", "sky", "Kashgar"))
    sample = Sample.objects.get()
    assert (sample.label, sample.reading.temperature_c) == ("cirrus", 20)


def test_importing_again_corrects_a_mistyped_station(tmp_path):
    import_log("time,temperature\n2024-05-01 18:00,20")
    for station in ("Kasgar", "Kashgar"):
        import_folder(write_pictures(tmp_path, "20240501_180000Z.jpg"), Destination("skies", "sky", station))
    assert Sample.objects.get().reading.station.name == Sample.objects.get().station.name == "Kashgar"


def test_importing_again_corrects_a_wrong_zone(tmp_path):
    write_pictures(tmp_path, "20240501_180000.jpg")
    for zone in ("UTC", "Asia/Shanghai", ""):
        import_folder(tmp_path, Destination("skies", "sky", "Kashgar", zone))
    assert Sample.objects.get().captured_at == datetime(2024, 5, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("to", "reason"),
    [
        (Destination("frames", "sky"), "is for the sandstorm task"),
        (Destination("a/b", "sky"), "without a slash"),
        (Destination("..", "sky"), "not only dots"),
        (Destination("new", "sky", timezone="Mars/Olympus"), "not a time zone"),
    ],
)
def test_bad_settings_store_nothing(dataset, tmp_path, to, reason):
    with pytest.raises(InputError, match=reason):
        import_folder(write_pictures(tmp_path / "more", "a.jpg"), to)
    assert (Dataset.objects.count(), Sample.objects.count()) == (1, 20)


def test_the_api_imports_by_path_and_users_text_stays_text(meteorologist):
    name = '<img src=x onerror="alert(1)"> 50%?#'
    files = [ContentFile(encoded(picture()), "a.jpg"), ContentFile(b"", "b.jpg")]
    paths = ["test/cirrus/<b>.jpg", "../../empty.jpg"]
    upload = {"dataset": name, "task": "sky", "station": name, "files": files, "paths": paths}
    report = meteorologist.post("/api/v1/imports/images/", upload).json()
    assert (report["imported"], report["rejected"][0]["path"]) == (1, "../../empty.jpg")
    sample = Sample.objects.get()
    assert (sample.label, sample.split, sample.labels.get().author) == ("cirrus", "test", meteorologist.user)
    for address in ("/data/", "/label/", sample.get_absolute_url(), sample.dataset.get_absolute_url()):
        page = meteorologist.get(address).text
        assert "&lt;img src=x" in page and "<img src=x" not in page and "<b>" not in page


def test_of_the_real_odd_images_only_the_truncated_one_is_refused(sample_data):
    report = import_folder(sample_data / "odd-images", TO_SKY)
    assert (report.imported, [one["path"] for one in report.rejected]) == (7, ["truncated.jpg"])


def test_the_real_sandstorm_photos_keep_their_classes_and_split(sample_data):
    report = import_folder(sample_data / "sandstorm", Destination("real", "sandstorm"))
    assert (report.imported, report.duplicates, report.labelled, report.rejected) == (1440, 24, 1440, [])
    assert Sample.objects.filter(split="test", label="sandstorm").count() == 113

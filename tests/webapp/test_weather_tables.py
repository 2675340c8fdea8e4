import pytest

from tests.mgcd import HEADINGS, workbook, write_mgcd
from tests.pictures import write, write_pictures
from webapp.importing.images import Destination, import_folder
from webapp.importing.weather_tables import IMPLAUSIBLE, MATCHED, UNMATCHED
from webapp.samples.models import Sample

TO = Destination("mgcd", "sky")
VALUES = {"temperature_c": 20, "humidity_pct": 30, "station_pressure_hpa": 1010.5, "wind_speed_ms": 0}
ROW = [1, "a", *VALUES.values()]


def imported(folder, content):
    write_pictures(folder, "cirrus/a.jpg", "cirrus/7.jpg")
    write(folder / "cirrus.xlsx", content)
    return import_folder(folder, TO)


def test_one_import_gives_labels_sides_and_weather_and_a_second_changes_nothing(tmp_path, meteorologist):
    report = import_folder(write_mgcd(tmp_path), TO)
    assert (report.imported, report.rejected, report.notes) == (32, [], {MATCHED: 32})
    sample = Sample.objects.get(path="train/4_clearsky/4_clearsky_000000.jpg")
    assert (sample.label, sample.split, sample.weather) == ("clear_sky", "train", VALUES)
    assert b",20.0,30.0,1010.5,,,0.0," in b"".join(
        meteorologist.get("/api/v1/exports/?dataset=mgcd&kind=csv")
    )
    before = list(Sample.objects.values())
    import_folder(tmp_path, TO)
    assert list(Sample.objects.values()) == before


@pytest.mark.parametrize(
    "rows",
    [
        [["Tianjin, 2017"], [], HEADINGS, [], ROW],
        [[None, *HEADINGS, None, "Temperature"], [None, *ROW, None, 99]],
        [[one.upper() for one in HEADINGS], [1, " A.JPG ", "20", "30", "1010,5", "0"]],
        [["file", "temp (°F)", "RH", "pressure (kPa)", "wind (kt)"], ["a", 68, 30, 101.05, 0]],
    ],
)
def test_a_table_as_people_save_it_gives_the_same_values(tmp_path, rows):
    assert imported(tmp_path, workbook(*rows)).rejected == []
    assert Sample.objects.get(path="cirrus/a.jpg").weather == pytest.approx(VALUES)


def test_rows_that_cannot_be_used_whole_are_counted(tmp_path):
    report = imported(
        tmp_path, workbook(HEADINGS, ROW, [2, 7, 900, None, 1000, 1], [3, "gone", 5, 5, 1000, 1])
    )
    assert report.notes == {MATCHED: 2, UNMATCHED: 1, IMPLAUSIBLE: 1}
    assert list(Sample.objects.get(path="cirrus/7.jpg").weather.values()) == [None, None, 1000, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"text", "not a workbook"),
        (workbook(["a", "b"], [1, 2]), "row of headings"),
        (workbook(), "row of headings"),
        (workbook(HEADINGS), "no rows"),
        (workbook(HEADINGS, ROW, [2, "a", 21, 30, 1000, 0]), "Line 3"),
    ],
)
def test_a_bad_table_is_refused_and_its_pictures_go_in(tmp_path, content, cause):
    report = imported(tmp_path, content)
    assert report.imported == 2 and cause in report.rejected[0]["reason"]

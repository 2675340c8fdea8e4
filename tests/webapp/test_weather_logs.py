from datetime import UTC, datetime

import pytest

from ml.errors import InputError
from tests.webapp.helpers import read

HEADER = "time,temperature,humidity,pressure,wind\n"
CLEAN = HEADER + "2024-05-13 13:20,21.5,48,1003.2,3.1\n2024-05-13 13:30,-0.5,,1003.4,0\n"


def times(log):
    return [f"{reading['time_utc']:%m-%d %H:%M}" for reading in log.readings]


def test_a_plain_log():
    first, second = read(CLEAN).readings
    assert first == {
        "station": "Here",
        "time_utc": datetime(2024, 5, 13, 11, 20, tzinfo=UTC),
        "temperature_c": 21.5,
        "humidity_pct": 48,
        "station_pressure_hpa": 1003.2,
        "sea_level_pressure_hpa": None,
        "altimeter_hpa": None,
        "wind_speed_ms": 3.1,
        **dict.fromkeys(["wind_direction_deg", "wind_gust_ms", "visibility_m", "dust_observed"]),
    }
    assert (second["humidity_pct"], second["wind_speed_ms"]) == (None, 0)


SAVED_AS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "a true minus sign": CLEAN.replace("-0.5", "−0.5"),
    "a row of units": CLEAN.replace("wind\n", "wind\n,°C,%,hPa,m/s\n"),
    "Windows-1252": CLEAN.replace("temperature", "Temp (°C)").encode("cp1252"),
    "title and blank rows": "Station export\n\n" + CLEAN.replace("3.1\n", "3.1\n\n,,,,\n"),
    "upper case and spaces": CLEAN.upper().replace(",", ", "),
    "two files joined": CLEAN.replace("3.1\n", "3.1\n" + HEADER),
    "day first": CLEAN.replace("2024-05-13", "13/05/2024"),
    "month first, twelve hours": CLEAN.replace("2024-05-13 13:20", "5/13/2024 1:20 PM").replace(
        "2024-05-13", "5/13/2024"
    ),
    "month names": CLEAN.replace("2024-05-13", "13 May 2024"),
    "offsets": CLEAN.replace("13:20", "11:20Z").replace("13:30", "19:30:00+08:00"),
    "date and time apart": CLEAN.replace("time", "date,time").replace(" 13:", ",13:"),
    "thousands": CLEAN.replace("1003.2", '"1,003.2"'),
    "a missing marker": CLEAN.replace(",,", ",-9999,"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_log_as_people_save_it_reads_like_a_clean_one(form):
    log = read(SAVED_AS[form])
    assert (log.readings, log.problems) == (read(CLEAN).readings, {})


def test_a_row_of_units_counts_like_units_in_the_headings():
    [reading] = read('time,wind,pressure\nUTC,km/h,hPa\n2024-05-01 10:00,36,"1,001"', None).readings
    assert (reading["wind_speed_ms"], reading["station_pressure_hpa"]) == (10, 1001)


def test_stated_units_are_converted_and_kinds_of_pressure_kept_apart():
    log = read(
        "Time (UTC),Temp °F,Wind (km/h),Pressure (mmHg),SLP (inHg)\n2024-05-01 10:00,212e-1,36,750,30", None
    )
    [reading] = log.readings
    assert times(log) == ["05-01 10:00"]
    assert (reading["temperature_c"], reading["wind_speed_ms"]) == pytest.approx((-6, 10))
    assert reading["station_pressure_hpa"] == pytest.approx(999.918, abs=0.001)
    assert reading["sea_level_pressure_hpa"] == pytest.approx(1015.917, abs=0.001)


@pytest.mark.parametrize("order", [1, -1])
def test_the_repeated_hour_of_daylight_saving_follows_row_order(order):
    rows = [f"2024-10-27 {clock},5" for clock in ("01:30", "02:00", "02:30", "02:00", "02:30", "03:00")]
    expected = ["10-26 23:30", "10-27 00:00", "10-27 00:30", "10-27 01:00", "10-27 01:30", "10-27 02:00"]
    assert times(read("\n".join(["time,temp", *rows[::order]]))) == expected[::order]


def test_bad_rows_and_values_are_reported_by_line_and_the_rest_goes_in():
    log = read(
        CLEAN + "soon,1,2,1000,3\n2024-05-13 14:00,21,5,48,1003,3\n2024-05-13 14:10,250,50,1000,gusty\n"
    )
    assert times(log) == ["05-13 11:20", "05-13 11:30", "05-13 12:10"]
    assert (log.readings[-1]["temperature_c"], log.readings[-1]["humidity_pct"]) == (None, 50)
    assert "'soon'" in log.problems[4] and "6 cells" in log.problems[5]
    assert "'250'" in log.problems[6] and "'gusty'" in log.problems[6]


def test_a_stray_quote_a_short_row_or_a_placeholder_date_costs_only_its_own_line():
    rows = ['2024-05-01 10:00,1,50,"dusty', "9999-12-31T23:59:59Z,2,50,", "0001-01-01 00:00,3,50,"]
    rows += [
        "Wed May 01 2024 13:00:00 GMT+0200 (CEST),4,50,",
        "2024-05-01 12:00 +01 BST+,5,50,",
        "2024-05-01 13:00,2",
    ]
    log = read("\n".join(["time,temp,rh,remarks", *rows]))
    assert (times(log), list(log.problems)) == (["05-01 08:00", "05-01 11:00"], [3, 4, 6, 7])


def test_several_stations_keep_their_names_and_one_takes_the_given_name():
    log = "station,time,temp\nA,2024-05-01 10:00,1\n{},2024-05-01 10:00,2"
    assert [reading["station"] for reading in read(log.format("B")).readings] == ["A", "B"]
    assert [reading["station"] for reading in read(log.format("A")).readings] == ["Here", "Here"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("when,how warm\n1,2", "The columns are: when, how warm"),
        (CLEAN.encode("utf-16"), "Save it as CSV in UTF-8"),
        (HEADER, "no usable reading"),
        ("time,temp\n13:20,5", "Line 2: '13:20' is not a date and time"),
        ("date,temp\n2024-05-01,5", "not a date and time"),
        ("time,temp\n03/04/2021 10:00,5", "Line 2.*day or the month first"),
        ("time,temp\n2024-05-01 10:00 CST,5", "abbreviation"),
        ("time,temp\n2024-05-01 10:00,293", "cannot be temperature in °C"),
        ("time,temp (°C)\n2024-05-01 10:00,75.2", "cannot be temperature in °C"),
        ("time,temp\n2024-05-01 10:00,55.4", "could be °F"),
        ("time,temp (°F),wind\n2024-05-01 10:00,55,7", "'wind' could be"),
        ("time,wind\n,Bft\n2024-05-01 10:00,7", "'Bft' of 'wind' is not known"),
        ("time,pressure (hPa)\n2024-05-01 10:00,3.1", "cannot be station pressure in hPa"),
        ("Time (CET),temp\n2024-07-01 10:00,5", "headed CET, but Europe/Berlin keeps CEST"),
        ("time,temp\n13/04/21 10:00,5", "the day or the year first"),
        ("time,temp\n13/04/2021 10:00,5\n04/14/2021 10:00,5", "Line 3.*order of the other dates"),
        ("time,temp\n2024-03-31 01:30,1\n2024-03-31 02:30,1\n2024-03-31 03:30,1", r"such as UTC\+01:00"),
        (
            CLEAN + "time,wind,humidity,pressure,temperature\n2024-05-14 10:00,1,2,1000,3",
            "Line 4 begins another",
        ),
        ("time,pressure\n2024-05-01 10:00,763", "mmHg or hPa"),
        ("time,humidity\n2024-05-01 10:00,0.48", "fractions"),
        ("time,temp,Temperature\n2024-05-01 10:00,1,2", "both look like the temperature"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("heading", "cell", "name", "value"),
    [
        ("temp", "293.15", "temperature_c", 20),
        ("pressure (hPa)", "9663", "station_pressure_hpa", 966.3),
        ("QNH (hPa)", "102745.5", "altimeter_hpa", 1027.455),
        ("SLP", "760", "sea_level_pressure_hpa", 1013.25),
    ],
)
def test_values_that_fit_one_unit_alone_are_read_in_it_with_a_note(heading, cell, name, value):
    log = read(f"time,{heading}\n2024-05-01 10:00,{cell}")
    assert log.readings[0][name] == pytest.approx(value, abs=0.001)
    assert "fit no other unit" in log.notes[0]


@pytest.mark.parametrize(
    ("content", "mapping"),
    [
        ("time,temp\n24.05.01 20:00,20", {"date_order": "ymd"}),
        ("Date (MM.DD.YYYY),time,temp\n05.01.2024,20:00,20", {}),
        ("Date,Time,Time UTC,temp\n2024-05-01,20:00,12:00,20", {}),
        ("Date,Time,AM/PM,temp\n2024-05-01,8:00,PM,20", {}),
        ("year,month,day,hour,min,temp\n2024,5,1,20,0,20", {}),
        ("date,time,temp\n2024-05-01,0.8333333,20", {}),
        ("Time zone: UTC\ntime,temp\n2024-05-01 12:00,20", {}),
        ("Time (CST),OutsideT_F\n2024-05-01 20:00,68", {"columns": {"temperature_c": "OutsideT_F"}}),
        (
            "Export of temperature, "
            "humidity and wind\nTime,Sensor Humidity (%),Air Temp\n2024-05-01 20:00,5,20",
            {},
        ),
        ("station,time,valid,temp\nA,2024-05-01 20:00,1,20\nA,Test,1,3", {}),
        ("time,temp,rh,battery\n2024-05-01 20:00,20,5,12\n2024-05-01 20:10,5,12", {}),
    ],
)
def test_awkward_logs_give_the_one_right_reading(content, mapping):
    log = read(content, "Asia/Shanghai", **mapping)
    assert (times(log), log.readings[0]["temperature_c"]) == (["05-01 12:00"], 20)


def test_a_marker_is_missing_only_where_it_cannot_be_real():
    log = read(
        "time,temp,pressure,wind,visibility (m),rh\n2024-05-01 10:00,999.9,999.9,99.9,9999,-1", missing=[-1]
    )
    assert [one for one in log.readings[0].values() if isinstance(one, float)] == [999.9, 9999]
    assert log.problems == {}


def test_a_mapping_moves_a_column_to_another_kind_of_pressure_and_overrules_the_zone():
    content = "time (UTC),pressure,temp,temp\n2024-05-01 10:00,1013,1,2"
    log = read(content, columns={"altimeter_hpa": "Pressure", "temperature_c": "#4"}, zone="UTC+05:30")
    [reading] = log.readings
    assert (reading["station_pressure_hpa"], reading["altimeter_hpa"], reading["temperature_c"]) == (
        None,
        1013,
        2,
    )
    assert times(log) == ["05-01 04:30"]


@pytest.mark.parametrize(
    "mapping",
    [
        {"unit": {}},
        {"units": {"wind": "kt"}},
        {"units": {"wind_speed_ms": "hPa"}},
        {"zone": "CST"},
        {"columns": []},
        {"columns": {"temperature_c": "nowhere"}},
        {"date_order": "dym"},
        {"header_line": 99},
        {"encoding": "rot13"},
    ],
)
def test_a_faulty_mapping_is_refused(mapping):
    with pytest.raises(InputError):
        read(CLEAN, **mapping)


def test_a_log_past_the_limit_is_refused_unread():
    with pytest.raises(InputError, match="more than 3,000,000 lines"):
        read(HEADER + "\n" * 3_000_000)


def test_the_zone_is_never_guessed():
    with pytest.raises(InputError, match="state no zone"):
        read(CLEAN, None)

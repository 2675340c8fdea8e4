"""The real station files, and files built from the published shapes of other formats."""

import io
import json
import zipfile
from datetime import datetime, time

import openpyxl
import pytest

from ml.errors import InputError
from tests.webapp.helpers import read
from webapp.weather.variables import VARIABLES

# All that the files do not say themselves.
NEEDED = {
    "WIGOS": {"zone": "UTC+02:00"},
    "granada": {"zone": "UTC"},
    "JOYCE": {"zone": "UTC"},
    "galati": {"zone": "UTC", "units": {"station_pressure_hpa": "mmHg"}},
}


def check(reading, expected):
    assert f"{reading['time_utc']:%FT%TZ}" == expected["time_utc"]
    names = set(VARIABLES) - ({"humidity_pct"} if "dew_point" in expected else set())
    assert {name: reading[name] for name in names} == pytest.approx(
        {name: expected[name] for name in names}, abs=0.01
    )
    assert "dew_point" not in expected or 5 < reading["humidity_pct"] < 100
    assert reading["dust_observed"] == expected.get("dust_observed", reading["dust_observed"])
    assert reading["visibility_m"] == (expected.get("visibility_m") or reading["visibility_m"])


@pytest.mark.parametrize("number", range(16))
def test_each_real_file_gives_its_expected_values(sample_data, number):
    expected = json.loads((sample_data / "weather/expected.json").read_bytes())["files"][number]
    content = (sample_data / "weather" / expected["file"]).read_bytes()
    mapping = next((one for word, one in NEEDED.items() if word in expected["file"]), {})
    for key in mapping:
        with pytest.raises(InputError, match="state no zone" if key == "zone" else "could be"):
            read(content, None, **{name: one for name, one in mapping.items() if name != key})
    log = read(content, None, **mapping)
    assert (len(log.readings), log.problems) == (expected["valid_row_count"], {})
    assert len({one["time_utc"] for one in log.readings}) == expected["distinct_valid_times"]
    check(log.readings[0], expected["first_valid"])
    check(log.readings[-1], expected["last_valid"])
    for reading, row in zip(log.readings, expected.get("all_rows", []), strict=False):
        check(reading, row)
    # A station's own zone must not move times that the file settles.
    assert read(content, "Asia/Tokyo", **mapping).readings == log.readings


def values(log):
    return [
        {
            name: round(one, 1) if isinstance(one, float) else one
            for name, one in row.items()
            if one is not None
        }
        | {"time_utc": f"{row['time_utc']:%F %R}"}
        for row in log.readings
    ]


DAVIS_FIXED = """\
                  Temp     Hi    Out  Wind  Wind    Hi   Wind             In    In
  Date    Time     Out   Temp    Hum Speed   Dir Speed  Chill    Bar    Temp   Hum
----------------------------------------------------------------------------------
 5/13/24 12:30a   50.0   51.0     40  10.0    NE  20.0   45.0  29.921   70.0    30
 5/14/24  1:00p    ---    ---    ---   0.0   ---   0.0    ---  29.921   70.0    30
"""
DAVIS_TABS = (
    "\t\tTemp\tHi\tOut\tWind\tWind\tHi\tWind\t\tIn \tIn\n"
    "Date\tTime\tOut\tTemp\tHum\tSpeed\tDir\tSpeed\tChill\tBar  \tTemp\tHum\n"
    "5/13/24\t12:30 AM\t50.0\t51.0\t40\t10.0\tNE\t20.0\t45.0\t29.921\t70.0\t30\n"
    "5/14/24\t1:00 p\t---\t---\t---\t0.0\t---\t0.0\t---\t29.921\t70.0\t30\n"
)


@pytest.mark.parametrize("content", [DAVIS_FIXED, DAVIS_TABS])
def test_davis_needs_its_units_and_passes_over_the_decoys(content):
    with pytest.raises(InputError, match=r"'Temp Out' could be.*'Wind Speed' could be"):
        read(content)
    first, second = values(read(content, "UTC", units={"temperature_c": "F", "wind_speed_ms": "mph"}))
    common = {"station": "Here", "sea_level_pressure_hpa": 1013.2}
    assert first == common | {
        **{"time_utc": "2024-05-13 00:30", "temperature_c": 10, "humidity_pct": 40},
        **{"wind_speed_ms": 4.5, "wind_direction_deg": 45, "wind_gust_ms": 8.9},
    }
    assert second == common | {"time_utc": "2024-05-14 13:00", "wind_speed_ms": 0, "wind_gust_ms": 0}


ASOS = """\
#DEBUG: Format Typ    -> comma
station,valid,tmpf,dwpf,relh,drct,sknt,alti,mslp,vsby,gust,wxcodes,peak_wind_gust,feel,metar
ELP,2024-05-13 19:51,86.0,32.0,M,250.00,20.00,29.92,1008.10,1.00,30.00,BLDU HZ,45.00,83.1,{}
PHX,2024-05-13 19:51,M,M,12.5,M,M,M,M,10.00,M,M,M,M,M
"""


def test_iowa_mesonet_splits_stations_and_finds_its_zone():
    first, second = values(read(ASOS.format("M"), None))
    assert first == {
        **{"station": "ELP", "time_utc": "2024-05-13 19:51", "temperature_c": 30, "humidity_pct": 14.4},
        **{"sea_level_pressure_hpa": 1008.1, "altimeter_hpa": 1013.2, "wind_speed_ms": 10.3},
        **{
            "wind_direction_deg": 250,
            "wind_gust_ms": 15.4,
            "visibility_m": 1609.3,
            "dust_observed": ["BLDU"],
        },
    }
    assert second == {
        "station": "PHX",
        "time_utc": "2024-05-13 19:51",
        "humidity_pct": 12.5,
        "visibility_m": 16093.4,
    }
    for report, zone, expected in (
        ("M", "America/Denver", "14 01:51"),
        ("KELP 140151Z 25020KT", None, "14 01:51"),
        ("KELP 131951Z", "America/Denver", "13 19:51"),
    ):
        assert values(read(ASOS.format(report), zone))[0]["time_utc"] == f"2024-05-{expected}"


def test_noaas_local_standard_time_ignores_daylight_saving():
    content = "DATE,HourlyDryBulbTemperature,HourlyStationPressure\n"
    content += "2020-07-01T12:00:00,86,29.0\n2020-07-01T13:00:00,99s,29.0"
    log = read(content, "America/New_York")
    assert [(one["time_utc"][-5:], one.get("temperature_c")) for one in values(log)] == [
        ("17:00", 30),
        ("18:00", None),
    ]
    assert "'99s'" in log.problems[3]


def test_dwd_ten_minute_products_also_inside_their_zip():
    air = "STATIONS_ID;MESS_DATUM;  QN;PP_10;TT_10;TM5_10;RF_10;TD_10;eor\n"
    air += "   44;202405131320;    3; 1004.1;  21.5;  30.2;-999;  9.1;eor\n"
    wind = "STATIONS_ID;MESS_DATUM;  QN;FF_10;DD_10;eor\n   44;202405131320;    3;   4.2; 230;eor\n"
    common = {"station": "Here", "time_utc": "2024-05-13 13:20"}
    assert values(read(air)) == [common | {"temperature_c": 21.5, "station_pressure_hpa": 1004.1}]
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("Metadaten.txt", "x")
        archive.writestr("produkt_zehn_min_ff.txt", wind)
    assert values(read(packed.getvalue())) == [common | {"wind_speed_ms": 4.2, "wind_direction_deg": 230}]


SAME_READING = {
    "Ambient": "Date,Simple Date,Outdoor Temperature (°F),Feels Like (°F),Wind Speed (mph),"
    "Max Daily Gust (mph),Relative Pressure (inHg),Outdoor Humidity (%),"
    "Indoor Temperature (°F),Indoor Humidity (%),Absolute "
    "Pressure (inHg)\n"
    "2024-05-13T05:20:00-06:00,2024-05-13 05:20:00,68,70,11.185,40,29.914,48,71,33,26.577",
    "Open-Meteo": "latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation\n"
    "52.5,13.4,38.0,7200,Europe/Berlin,CEST\n\ntime,temperature_80m (°C),temperature_2m "
    "(°C),soil_temperature_0cm (°C),"
    "relative_humidity_2m (%),pressure_msl (hPa),surface_pressure (hPa),wind_speed_80m "
    "(km/h),wind_speed_10m (km/h)\n"
    "2024-05-13T13:20,18,20,30,48,1013,900,40,18",
    "Chinese": "站号,时间(北京时),气温(℃),相对湿度(%),本站气压(hPa),海平面气压,风速(m/s)\n"
    "51709,2024年5月13日19时20分,20,48,900,1013,5",
    "Chinese, in parts": "年,月,日,时(世界时),分,气温,相对湿度,本站气压(0.1hPa),海平面气压,风速\n"
    "2024,5,13,11,20,20,48,9000,1013,5",
    "units in the cells": "Time UTC,Temperature,Humidity,Pressure,SLP,Wind\n"
    "2024-05-13 11:20,68 °F,48 "
    "%,900 hPa,1013 hPa,18 km/h",
    "seconds since 1970": "dateTime,temp,rh,pressure,slp,wind\n1715599200,20,48,900,1013,5",
}


@pytest.mark.parametrize("name", SAME_READING)
def test_formats_that_the_common_names_cover(name):
    assert values(read(SAME_READING[name], None)) == [
        {"station": "Here", "time_utc": "2024-05-13 11:20", "temperature_c": 20, "humidity_pct": 48}
        | {"station_pressure_hpa": 900, "sea_level_pressure_hpa": 1013, "wind_speed_ms": 5}
    ]


def test_another_encoding_is_named_and_then_read():
    content = SAME_READING["Chinese"].encode("gbk")
    with pytest.raises(InputError, match="not in UTF-8"):
        read(content)
    assert read(content, encoding="gb18030").readings == read(SAME_READING["Chinese"]).readings


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_a_workbook_reads_like_its_csv_and_names_the_sheets_left_out():
    may = [
        ["Export"],
        [],
        ["Date", "Time", "Temp\n(°F)"],
        [datetime(2024, 5, 13), time(0, 0), 68],
        [datetime(2024, 5, 13), time(13, 20), 69.8],
    ]
    content = workbook(
        Notes=[["Read me", "first"]],
        May=may,
        June=[["time", "temp"], [datetime(2024, 6, 1, 9, 59, 59, 999000), 5]],
    )
    log = read(content)
    assert log.readings == read("time,temp\n2024-05-13 00:00,20\n2024-05-13 13:20,21").readings
    assert "not 'June'" in log.notes[0]
    assert values(read(content, "UTC", sheet="June"))[0]["time_utc"] == "2024-06-01 10:00"


def test_a_workbook_with_a_cell_in_its_far_corner_is_refused_unread():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "time", 1
    book.save(file)
    with pytest.raises(InputError, match="span more than"):
        read(file.getvalue())


def test_metar_keeps_observed_dust_and_leaves_forecasts_and_remarks():
    reports = """\
202405010002 METAR OIII 302350Z 27020G30MPS 0400 +DSSS 23/11 Q1014 TEMPO 1000 SA=
2024/05/01 12:00
KELP 011200Z VRB05KT 1 1/2SM RESS M01/M05 A2992
     BECMG 0500 DS RMK BLDU
202405011300 TAF KELP 011300Z 0113/0212 27030KT 0500 DS=
METAR KELP 011400Z 27030KT 0500 DS 20/01 A2992
"""
    log = read(reports, None)
    first, second = values(log)
    assert (first["station"], first["time_utc"], first["dust_observed"]) == (
        "OIII",
        "2024-04-30 23:50",
        ["+DSSS"],
    )
    assert (first["wind_speed_ms"], first["wind_gust_ms"], first["visibility_m"]) == (20, 30, 400)
    assert (second["dust_observed"], second["temperature_c"], second["visibility_m"]) == ([], -1, 2414)
    assert "forecast" in log.problems[5] and "no month or year" in log.problems[6]

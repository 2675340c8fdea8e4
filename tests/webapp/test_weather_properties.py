"""Seeded properties of the code for times, units and matching windows."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from ml.errors import InputError
from tests.pictures import picture
from tests.webapp.helpers import import_log, read
from webapp.importing.capture_time import TimePattern, capture_time
from webapp.samples.station_data import undo_import
from webapp.weather.models import Reading
from webapp.weather.nearest import nearest

SPELLINGS = (
    *(
        "%Y-%m-%d %H:%M:%S",
        "%Y/%-m/%-d %-H:%M",
        "%d.%m.%Y %H:%M",
        "%d.%m.%y %H.%M",
        "%d/%m/%Y %H:%M",
        "%d-%m-%y %H:%M",
    ),
    *(
        "%-m/%-d/%Y %-I:%M %p",
        "%m/%d/%y %I:%M:%S%p",
        "%y/%m/%d %H:%M",
        "%d-%b-%y %H:%M",
        "%B %-d %Y %H:%M",
        "%Y%m%d%H%M",
    ),
    *(
        "%Y%m%dT%H%M%S",
        "%a %b %d %H:%M:%S %Y",
        "%H:%M %d/%m/%Y",
        "%Y-%m-%dT%H:%M:%S%z",
        "%Y年%-m月%-d日 %H:%M",
        "%Y-%m-%d %H%M",
    ),
)
TURNS = {
    "Europe/Berlin": "2023-10-29 01:00",
    "America/Sao_Paulo": "2018-02-18 02:00",
    "Australia/Lord_Howe": "2023-04-01 15:00",
    "America/New_York": "2024-03-10 07:00",
}
# From skysift's unit, by the definitions.
WRITTEN_AS = {
    "temperature": {"C": lambda x: x, "°F": lambda x: x * 1.8 + 32, "K": lambda x: x + 273.15},
    "pressure": {
        "mbar": lambda x: x,
        "Pa": lambda x: x * 100,
        "kPa": lambda x: x / 10,
        "mmHg": lambda x: x * 760 / 1013.25,
        "inHg": lambda x: x * 760 / 1013.25 / 25.4,
    },
    "wind": {
        "m/s": lambda x: x,
        "km/h": lambda x: x * 3.6,
        "knots": lambda x: x * 3.6 / 1.852,
        "mph": lambda x: x * 3.6 / 1.609344,
    },
}
RANGES = {
    "temperature": ("temperature_c", -40, 45),
    "pressure": ("station_pressure_hpa", 550, 1050),
    "wind": ("wind_speed_ms", 0, 40),
}


def moments(log):
    return [one["time_utc"] for one in log.readings]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_times_come_back_right_or_the_order_of_dates_is_asked_for(spelling):
    draw, answered = random.Random(spelling), 0
    for _ in range(12):
        zone = draw.choice(["UTC", "Asia/Kathmandu", "America/Phoenix"])
        start = datetime(2005, 1, 1, tzinfo=UTC) + timedelta(minutes=draw.randrange(10**7))
        truth = [start + step for step in steps(draw)]
        rows = [f"{one.astimezone(ZoneInfo(zone)):{spelling}},5" for one in truth]
        try:
            assert moments(read("\n".join(["time,temp", *rows]), zone)) == truth
            answered += 1
        except InputError as error:
            assert "date_order" in str(error)
    assert answered >= 4


def steps(draw):
    step = timedelta(minutes=draw.choice([10, 700, 3000]))
    return [step * number for number in range(30)][:: draw.choice([1, -1])]


@pytest.mark.parametrize("zone", TURNS)
def test_local_times_through_a_change_of_daylight_saving_come_back_in_either_order(zone):
    draw = random.Random(zone)
    for _ in range(10):
        start, step = (
            datetime.fromisoformat(f"{TURNS[zone]}Z") - timedelta(minutes=draw.randrange(100, 200)),
            draw.choice([5, 10, 30]),
        )
        truth = [start + timedelta(minutes=one) for one in range(0, 400, step)][:: draw.choice([1, -1])]
        rows = [f"{one.astimezone(ZoneInfo(zone)):%F %R},5" for one in truth]
        assert moments(read("\n".join(["time,temp", *rows]), zone)) == truth


@pytest.mark.parametrize("seed", range(30))
def test_a_stated_unit_gives_the_value_back_and_an_unstated_pressure_is_right_or_asked_for(seed):
    draw = random.Random(seed)
    for heading, (name, low, high) in RANGES.items():
        (unit, write), middle = draw.choice(list(WRITTEN_AS[heading].items())), draw.uniform(low, high)
        truth = [middle + draw.random() for _ in range(9)]
        rows = [
            f"2024-05-01 1{at}:00;{write(one):.4f}".replace(".", draw.choice(".,"))
            for at, one in enumerate(truth)
        ]
        for title in (f"{heading} [{unit}]", *[heading] * (heading == "pressure")):
            try:
                log = read("\n".join([f"time;{title}", *rows]))
            except InputError as error:
                assert title == heading and "mmHg or hPa" in str(error)
            else:
                assert [one[name] for one in log.readings] == pytest.approx(truth, abs=0.01)


def test_the_nearest_reading_is_the_one_that_a_full_search_finds():
    draw, origin = random.Random(0), datetime(2024, 5, 1, tzinfo=UTC)
    for _ in range(2000):
        times = [origin + timedelta(minutes=one) for one in sorted(draw.sample(range(60), draw.randrange(6)))]
        moment, tolerance = (
            origin + timedelta(minutes=draw.randrange(-9, 70)),
            timedelta(minutes=draw.randrange(15)),
        )
        near = sorted(
            (abs(one - moment), at) for at, one in enumerate(times) if abs(one - moment) <= tolerance
        )
        assert nearest(times, moment, tolerance) == (near[0][1] if near else None)


def test_a_users_pattern_reads_back_what_it_writes():
    draw = random.Random(0)
    for pattern in ("%d.%m.%Y_%H-%M", "%Y/%j/*_%H%M%S", "%b%d_%y %I%M%p", "(%y%m%d)[%H%M%S]"):
        for _ in range(50):
            time = datetime(2010, 1, 2) + timedelta(minutes=draw.randrange(8 * 10**6))
            path = f"cam 7/{time:{pattern}}.jpg".replace("*", "ch01")
            assert capture_time(path, picture(), TimePattern(pattern)) == (time, "pattern")


@pytest.mark.parametrize("seed", range(8))
def test_undoing_imports_in_any_order_leaves_what_the_others_gave(seed):
    draw, standing = random.Random(seed), {}
    for _ in range(5):
        cells = {
            (hour, name): draw.randrange(1, 4) for hour in range(6) for name in (0, 1) if draw.random() < 0.5
        }
        rows = [
            f"2024-05-01 0{hour}:00,{cells.get((hour, 0), '')},{cells.get((hour, 1), '')}"
            for hour in range(6)
        ]
        if batch := import_log("\n".join(["time,temp,wind", *rows])).batch:
            standing[batch] = cells
    for batch in draw.sample(list(standing), len(standing)):
        undo_import(batch)
        del standing[batch]
        expected = {key: value for cells in standing.values() for key, value in cells.items()}
        stored = Reading.objects.values_list("time_utc__hour", "temperature_c", "wind_speed_ms")
        assert {(hour, name): one for hour, *row in stored for name, one in enumerate(row) if one} == expected
        assert len(stored) == len({hour for hour, _ in expected})

from pathlib import Path

import numpy as np

from ml.networks.catalog import Recipe
from ml.training.examples import Example
from ml.training.pixels import augment, centre_crop
from ml.training.weather import scale_weather, screen, weather_ranges


def with_weather(*readings):
    return [Example(Path(), reading) for reading in readings]


def test_weather_is_scaled_by_the_training_range_and_absent_stays_absent():
    ranges = weather_ranges(
        with_weather(
            {"temperature_c": -10, "wind_speed_ms": 0}, {"temperature_c": 30, "wind_speed_ms": 8}, {}
        )
    )
    fresh = [
        {"temperature_c": 0, "humidity_pct": 50, "wind_speed_ms": 0},
        {"temperature_c": None, "wind_speed_ms": 11},
    ]
    expected = [[0.25, np.nan, np.nan, 0], [np.nan, np.nan, np.nan, 1]]
    np.testing.assert_array_equal(scale_weather(fresh, ranges), expected)


def test_crops_come_from_every_position_and_both_ways_round():
    pixels, random = np.arange(16).reshape(4, 4, 1), np.random.default_rng(0)
    corners = {tuple(augment(pixels, Recipe(4, 2, 1), random)[0, :, 0]) for _ in range(400)}
    assert len(corners) == 3 * 3 * 2
    assert centre_crop(pixels, 2).flatten().tolist() == [5, 6, 9, 10]


def test_a_variable_that_only_some_classes_have_is_left_out():
    station = [Example(Path(), {"temperature_c": n, "wind_speed_ms": n}, "cirrus") for n in range(4)]
    downloaded = [Example(Path(), {"temperature_c": 9}, "mixed") for _ in range(4)]
    assert weather_ranges(station + downloaded) == {"temperature_c": (0, 9)}


def test_a_value_far_outside_the_range_or_another_pressure_is_not_used_and_says_why():
    ranges = {"temperature_c": (0, 30), "humidity_pct": (20, 90), "station_pressure_hpa": (860, 880)}
    used, unused = screen({"temperature_c": 36, "sea_level_pressure_hpa": 1013}, ranges)
    assert used == {"temperature_c": 36}
    assert unused == {
        "humidity_pct": "not measured",
        "station_pressure_hpa": "only sea-level pressure was given",
    }
    [reason] = screen({"station_pressure_hpa": 1013}, {"station_pressure_hpa": (860, 880)}).unused.values()
    assert reason == "1013 is far outside the training range of 860 to 880"
    assert np.isnan(scale_weather([{"station_pressure_hpa": 1013, "temperature_c": np.nan}], ranges)).all()

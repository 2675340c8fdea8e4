from collections import Counter
from pathlib import Path

import numpy as np
import torch

from ml.training.data import augment, centre_crop
from ml.training.examples import Example, scale_weather, weather_ranges
from ml.training.splits import hold_out


def with_weather(*readings):
    return [Example(Path(), reading) for reading in readings]


def test_weather_is_scaled_by_the_training_range_and_absent_stays_absent():
    ranges = weather_ranges(
        with_weather(
            {"temperature_c": -10, "wind_speed_ms": 0}, {"temperature_c": 30, "wind_speed_ms": 8}, {}
        )
    )
    fresh = with_weather(
        {"temperature_c": 0, "humidity_pct": 50, "wind_speed_ms": 0},
        {"temperature_c": None, "wind_speed_ms": 20},
    )
    expected = [[0.25, np.nan, np.nan, 0], [np.nan, np.nan, np.nan, 1]]
    np.testing.assert_array_equal(scale_weather(fresh, ranges), expected)


def test_crops_come_from_every_position_and_both_ways_round():
    torch.manual_seed(0)
    pixels = torch.arange(16).view(1, 4, 4, 1)
    corners = {tuple(crop[0, :, 0].tolist()) for crop in augment(pixels.expand(400, 4, 4, 1), 2, flip=True)}
    assert len(corners) == 3 * 3 * 2
    assert centre_crop(pixels, 2).flatten().tolist() == [5, 6, 9, 10]


def test_a_variable_that_only_some_classes_have_is_left_out():
    station = [Example(Path(), {"temperature_c": n, "wind_speed_ms": n}, "cirrus") for n in range(4)]
    downloaded = [Example(Path(), {"temperature_c": 9}, "mixed") for _ in range(4)]
    assert weather_ranges(station + downloaded) == {"temperature_c": (0, 9)}


def test_groups_are_held_out_whole_and_each_class_in_proportion():
    labels = ["a", "a", "a", "b"] * 50
    groups = [str(index // 4) for index in range(200)]
    held, ungrouped = hold_out(labels, groups, 0.2, leave=1)
    assert (Counter(labels[index] for index in held), ungrouped) == ({"a": 30, "b": 10}, set())
    assert not {groups[index] for index in held} & {groups[i] for i in range(200) if i not in held}


def test_only_a_class_that_lies_in_one_group_is_drawn_one_by_one():
    labels, groups = ["rare"] * 10 + ["usual"] * 20, ["0"] * 10 + list("0123456789") * 2
    held, ungrouped = hold_out(labels, groups, 0.2, leave=1)
    assert (Counter(labels[index] for index in held), ungrouped) == ({"rare": 2, "usual": 4}, {"rare"})
    assert len({groups[index] for index in held if labels[index] == "usual"}) == 2


def test_a_rare_class_keeps_enough_to_train_on():
    labels = ["a"] * 10 + ["b"] * 3 + ["c"] * 2
    held, _ = hold_out(labels, list(map(str, range(15))), 0.2, leave=2)
    assert Counter(labels[index] for index in held) == {"a": 2, "b": 1}

import json

import numpy as np
import pytest
from PIL import Image

from ml.errors import InputError
from ml.images import decode, squeezed
from ml.monitoring.events import Rule, Tracker, find_episodes
from ml.monitoring.sight import blindness, check_mask, is_repeat, masked

LEVELS = {"#": 0.9, "!": 0.99, "~": 0.5, ".": 0.05}


def spans(text, **options):
    series = [(time, LEVELS[sign]) for time, sign in enumerate(text) if sign != " "]
    return [(one.start, one.opened, one.end, one.closed) for one in find_episodes(series, Rule(), **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("..#..##..###..~~~~~~~~", []),
        ("..####........", [(2, 5, 5, 13)]),
        ("..##.##", [(2, 6, 6, None)]),
        ("..##..##", []),
        ("####~~~~~~~~~~~~.......#.......", [(0, 3, 23, None)]),
        ("####........####", [(0, 3, 3, 11), (12, 15, 15, None)]),
    ],
)
def test_events_need_persistence_and_close_at_the_lower_threshold(text, expected):
    assert spans(text) == expected


def test_frames_across_a_gap_neither_open_nor_close_an_event():
    assert spans("##          ##", max_gap=3) == []
    assert spans("####.......          .", max_gap=3) == [(0, 3, 3, None)]


def test_the_peak_may_lie_before_the_opening_or_after_it():
    for text, time in (("#!##..", 1), ("####.!", 5)):
        [episode] = find_episodes([(at, LEVELS[sign]) for at, sign in enumerate(text)], Rule())
        assert (episode.peak, episode.peak_time) == (0.99, time)


def test_a_tracker_that_is_stored_after_every_frame_gives_the_same_events():
    random = np.random.default_rng(0)
    series = list(enumerate((np.sin(np.arange(2000) / 15) / 2 + random.normal(0.5, 0.2, 2000)).tolist()))
    state, closed = {}, []
    for time, probability in series:
        tracker = Tracker.resume(Rule(), 5, state)
        if (episode := tracker.see(time, probability)) and episode.closed:
            closed.append(episode)
        state = json.loads(json.dumps(tracker.state()))
    assert len(closed) > 15
    assert closed == [one for one in find_episodes(series, Rule()) if one.closed]


@pytest.mark.parametrize(
    "wrong", [(0.3, 0.7, 4), (0.5, 0.5, 4), (70, 30, 4), (0.7, 0.3, 0), (np.nan, 0.3, 4)]
)
def test_a_rule_that_cannot_work_is_refused(wrong):
    with pytest.raises(InputError):
        Rule(*wrong)


def test_a_running_clock_does_not_hide_a_frozen_picture_and_noise_is_no_freeze():
    random = np.random.default_rng(0)
    still = random.integers(60, 200, (224, 224, 3), dtype=np.uint8)
    stamped = still.copy()
    stamped[:10, :70] = 255
    assert is_repeat(stamped, still)
    assert not is_repeat(still + random.integers(0, 2, still.shape, dtype=np.uint8), still)


def test_a_mask_cuts_off_strips_and_paints_over_the_rest():
    pixels = np.full((100, 200, 3), 50, dtype=np.uint8)
    pixels[90:] = pixels[20:40, 20:60] = (250, 150, 0)
    result = np.asarray(masked(Image.fromarray(pixels), [(0, 90, 100, 100), (10, 20, 30, 40)]))
    assert result.shape == (90, 200, 3)
    assert (result == 50).all()


@pytest.mark.parametrize("boxes", [[(0, 0, 100, 90)], [(50, 0, 40, 10)], [(0, 0, 10)], [(0, 0, np.nan, 5)]])
def test_a_mask_that_cannot_work_is_refused(boxes):
    with pytest.raises(InputError):
        check_mask(boxes)


def test_a_real_infrared_frame_is_not_judged_but_real_dust_is(sample_data):
    def why(path):
        return blindness(squeezed(decode(path, 224), 224), needs_colour=True)

    assert why(sample_data / "odd-images/infrared-night.jpg") == "colourless"
    reasons = [why(path) for path in (sample_data / "sandstorm/train/sandstorm").iterdir()]
    assert "dark" not in reasons
    assert reasons.count("") > 0.98 * len(reasons)

import numpy as np
import pytest
from PIL import Image

from ml.errors import InputError
from ml.monitoring.events import Rule
from ml.monitoring.scanning import scan_video
from ml.progress import silent
from ml.starter.card import FOLDER, starter_card
from ml.starter.model import load_starter
from ml.starter.training import train_starter
from ml.training.evaluation import evaluate
from ml.training.examples import Example
from ml.video import open_video
from tests.cameras import view, write_video
from tests.pictures import encoded, patterned, write


@pytest.fixture(scope="module")
def starter():
    return load_starter()


def events(path, model):
    return [(one["start_s"], one["end_s"]) for one in scan_video(path, model, Rule()).described()["events"]]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.ts", "libx264"), ("a.avi", "mpeg4"), ("a.flv", "flv")],
)
def test_a_storm_is_found_where_it_is_in_any_container(starter, tmp_path, name, codec):
    path = write_video(tmp_path / name, ("clear", 8), ("storm", 12), ("clear", 12), codec=codec)
    assert events(path, starter) == [pytest.approx((8, 20), abs=1.1)]


def test_a_bare_stream_is_timed_by_its_frames(tmp_path):
    with open_video(write_video(tmp_path / "a.h264", ("clear", 6))) as video:
        assert [time for time, _ in video.pictures(1)] == pytest.approx(range(6), abs=0.2)


def test_a_short_clip_is_sampled_densely_and_an_open_event_counts(starter, tmp_path):
    scan = scan_video(write_video(tmp_path / "a.mp4", ("clear", 1), ("storm", 1), rate=25), starter, Rule())
    [event] = scan.described()["events"]
    assert len(scan.timeline) >= 25
    assert (event["start_s"], event["end_s"], event["open_at_end"]) == (pytest.approx(1, abs=0.1), 2, True)
    assert event["peak_s"] in scan.frames


def test_a_flicker_is_no_event_and_darkness_ends_none(starter, tmp_path):
    stretches = ("clear", 4), ("storm", 2), ("clear", 6), ("storm", 6), ("dark", 14)
    result = scan_video(write_video(tmp_path / "a.mp4", *stretches), starter, Rule()).described()
    assert [(round(one["start_s"]), one["open_at_end"]) for one in result["events"]] == [(12, True)]
    assert result["not_assessed"] == 14


@pytest.mark.parametrize("name", ["a.h264", "a.flv"])
def test_a_short_clip_that_states_no_length_is_sampled_densely_too(starter, tmp_path, name):
    assert events(write_video(tmp_path / name, ("storm", 2)), starter) == [(0, pytest.approx(2, abs=0.2))]


def test_a_clip_too_short_for_an_event_says_so(starter, tmp_path):
    assert "too short" in scan_video(write_video(tmp_path / "a.mp4", ("storm", 0.3)), starter, Rule()).damage


def test_a_phones_video_is_turned_upright(tmp_path):
    lying = view("clear").transpose(Image.Transpose.ROTATE_270)
    with open_video(write_video(tmp_path / "a.mp4", (lying, 1), rotation=90)) as video:
        _, picture = next(video.pictures(1))
    assert np.abs(np.asarray(picture, float) - np.asarray(view("clear"))).mean() < 6


def test_a_video_that_is_cut_short_says_so(starter, tmp_path):
    stretches = [("clear", 0.5)] * 60
    whole = write_video(tmp_path / "a.mkv", *stretches, options={"g": "5"}).read_bytes()
    assert scan_video(tmp_path / "a.mkv", starter, Rule()).damage == ""
    scan = scan_video(write(tmp_path / "b.mkv", whole[: len(whole) // 3]), starter, Rule())
    assert scan.is_incomplete and "of 30 s" in scan.damage


def test_what_is_no_video_is_refused_and_a_playlist_opens_no_other_file(tmp_path):
    write_video(tmp_path / "other.ts", ("clear", 1))
    playlists = [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n",
    ]
    for content in (b"", b"hello", encoded(view("clear")), *playlists):
        with pytest.raises(InputError, match="Not a video"), open_video(write(tmp_path / "a.m3u8", content)):
            pass


def test_the_starter_is_small_and_its_card_credits_its_sources():
    assert sum(path.stat().st_size for path in FOLDER.iterdir() if path.is_file()) < 200_000
    assert all(one["doi"] and one["credit"] for one in starter_card()["sources"]) and starter_card()["limits"]


def test_a_trained_head_predicts_as_it_was_fitted(tmp_path):
    def examples(seeds):
        return [
            Example(write(tmp_path / f"{key}{seed}.jpg", encoded(patterned(seed, pattern))), label=key)
            for key, pattern in (("sandstorm", "cumulus"), ("other", "cirrus"))
            for seed in seeds
        ]

    assert train_starter(examples(range(8)), tmp_path, None, silent)["examples"] == {
        "sandstorm": 8,
        "other": 8,
    }
    unseen = examples(range(20, 23))
    assert [one.label for one in load_starter(folder=tmp_path).predict(unseen)] == [
        one.label for one in unseen
    ]


def test_the_starter_on_real_photos_and_the_real_video(starter, sample_data):
    paths = sorted((sample_data / "sandstorm/test").glob("*/*"))[::3]
    photos = [Example(path, label=path.parent.name) for path in paths]
    assert evaluate(photos, [one.probabilities for one in starter.predict(photos)])["weighted_f1"] > 0.93
    assert events(sample_data / "video/fixed-camera-no-dust.mp4", starter) == []

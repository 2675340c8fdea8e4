from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ml.errors import InputError
from ml.networks.catalog import MOBILENET, Plan, ensemble_of, plan_for
from ml.progress import silent
from ml.training import auto
from ml.training.examples import Example
from ml.training.learning import learn, shown_examples
from ml.training.pixels import camera_copies, read_pixels
from ml.training.run import RunConfig
from tests.ml.examples import make_splits

LIGHT = Plan("Light", "ensemble", "quick", ensemble_of(MOBILENET))
UNTRAINED = Plan(
    "Untrained", "macnn", "quick", replace(plan_for("macnn", "quick").recipe, epochs=1, learning_rate=0)
)
ENDLESS = replace(UNTRAINED, title="Endless", recipe=replace(UNTRAINED.recipe, epochs=10**7))


@pytest.fixture
def choose(tmp_path, monkeypatch):
    def choose(plans, seconds=600, **config):
        monkeypatch.setattr(auto, "candidates", lambda is_sandstorm: plans)
        splits = make_splits(tmp_path, train=8)
        with RunConfig("auto", **config).workshop() as workshop:
            return auto.best_within(seconds, splits, workshop, silent).card

    return choose


@pytest.mark.parametrize("plans", [[LIGHT, UNTRAINED, ENDLESS], [UNTRAINED, ENDLESS, LIGHT]])
def test_the_best_on_validation_is_kept_and_what_does_not_fit_is_not_tried(choose, plans):
    card = choose(plans)
    rows = {row["title"]: row for row in card.candidates}
    assert card.network == "ensemble" and [row["title"] for row in rows.values() if row["is_chosen"]] == [
        "Light"
    ]
    assert rows["Light"]["log_loss"] < rows["Untrained"]["log_loss"]
    assert "It needs about" in rows["Endless"]["skipped"]


def test_there_is_a_result_however_short_the_time(choose):
    assert [row["is_chosen"] for row in choose([UNTRAINED, LIGHT], seconds=0.01).candidates] == [True, False]


def test_missing_weights_cost_only_their_candidate(choose, tmp_path):
    card = choose([LIGHT, UNTRAINED], weights_folder=tmp_path)
    assert card.network == "macnn" and "SKYSIFT_WEIGHTS_DIR" in card.candidates[0]["skipped"]
    with pytest.raises(InputError, match="SKYSIFT_WEIGHTS_DIR"):
        choose([LIGHT], weights_folder=tmp_path)


def test_a_second_run_reads_no_picture_that_the_cache_knows(tmp_path):
    splits, config = make_splits(tmp_path / "images"), RunConfig("ensemble", cache_file=tmp_path / "cache")

    def card():
        with config.workshop() as workshop:
            return learn(LIGHT, splits.train, splits.validation, workshop, silent).card

    first = card()
    for one in splits.train:
        one.path.unlink()
    assert card() == first


def test_a_camera_copy_differs_repeats_and_keeps_dust_ochre(tmp_path):
    storms = [one for one in make_splits(tmp_path, train=20).train if one.label == "sandstorm"]
    for plain, copy in zip(storms, camera_copies(storms), strict=True):
        pixels = read_pixels(copy, 64)
        assert np.array_equal(pixels, read_pixels(copy, 64)) and not np.array_equal(
            pixels, read_pixels(plain, 64)
        )
        red, green, blue = pixels.mean(axis=(0, 1))
        assert red > green > blue


def test_a_large_dataset_is_thinned_before_encoding_with_its_rare_class_and_copies_kept():
    examples = [Example(Path(str(n)), label="other" if n % 200 else "sandstorm") for n in range(40_000)]
    shown = Counter((one.label, one.is_camera_copy) for one in shown_examples(LIGHT.recipe, examples))
    assert shown["sandstorm", False] == 200 and shown["other", True] > 2000 and shown.total() < 9500

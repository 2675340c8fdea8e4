"""One contract for every network and preset, on real weights and tiny synthetic pictures."""

import filecmp
import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from ml.errors import InputError
from ml.networks.base import build_network
from ml.networks.catalog import NETWORKS, PRESETS, TRAINABLE
from ml.training.examples import Example, Splits
from ml.training.model import Model
from ml.training.run import RunConfig, train
from tests.ml.examples import make_splits
from tests.pictures import encoded, picture, write


@pytest.mark.parametrize(
    ("network", "preset"),
    [(network, "quick") for network in TRAINABLE] + [("mmfn", "paper"), ("macnn", "paper")],
)
def test_a_saved_model_repeats_its_test_predictions(network, preset, tmp_path):
    splits, steps = make_splits(tmp_path / "images", train=2), []
    card, tested = train(RunConfig(network, preset, epochs=1), splits, tmp_path / "model", steps.append)

    assert {path.suffix for path in (tmp_path / "model").iterdir()} == {".json", ".safetensors", ".onnx"}
    assert next(form for form in card.forms if form["name"] == "onnx-float32")["is_accurate"]
    assert card.classes == ["sandstorm", "other"]
    assert (
        card.metrics["accuracy"]
        == sum(p.label == e.label for p, e in zip(tested, splits.test, strict=True)) / 4
    )
    fractions = [round(step.fraction, 9) for step in steps]
    assert fractions == sorted(fractions) and fractions[-1] == 1
    [again] = Model.load(tmp_path / "model").predict(splits.test[:1])
    assert again.probabilities == pytest.approx(tested[0].probabilities, abs=1e-3)
    [exact] = Model.load(tmp_path / "model", "float32").predict(splits.test[:1])
    [exported] = Model.load(tmp_path / "model", "onnx-float32").predict(splits.test[:1])
    assert exported.probabilities == pytest.approx(exact.probabilities, abs=1e-3)
    assert exported.attention == pytest.approx(exact.attention, abs=0.02)
    assert sum(again.probabilities.values()) == pytest.approx(1)
    assert len(again.attention) == len(NETWORKS[network].attention_names)
    assert 0 <= again.attention.min() < again.attention.max() <= 1
    assert again.weather_used == (splits.test[0].weather if NETWORKS[network].uses_weather else {})


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", ["ensemble", "finetuned"])
@torch.no_grad()
def test_an_encoding_is_its_cached_parts_joined_and_fills_the_blocks(name, preset):
    network = build_network(name, 2, NETWORKS[name].presets[preset].options, torch.device("cpu")).eval()
    images = torch.rand(1, 3, 224, 224)
    visual = network.encode(images).visual
    assert torch.equal(visual, torch.cat([part(images) for part in network.frozen_parts().values()], dim=1))
    if network.feature_blocks:
        length = network(visual, torch.zeros(1, 4)).features.shape[1]
        assert length == sum(block.length for block in network.feature_blocks)


def test_an_interrupted_run_resumes_and_ends_as_if_it_had_not_been(tmp_path, without_forms, monkeypatch):
    monkeypatch.setattr("ml.training.checkpoint.PATIENCE", 0)
    splits, config, steps = (
        make_splits(tmp_path / "images", train=20),
        RunConfig("macnn", "quick", epochs=4),
        [],
    )
    whole, _ = train(config, splits, tmp_path / "whole")

    def die_in_the_third_epoch(step):
        if step.stage == "Epoch 3 of 4":
            raise KeyboardInterrupt

    config = replace(config, work_folder=tmp_path / "work")
    with pytest.raises(KeyboardInterrupt):
        train(config, splits, tmp_path / "resumed", die_in_the_third_epoch)
    resumed, _ = train(config, splits, tmp_path / "resumed", steps.append)
    assert [step.curve["epoch"] for step in steps if step.curve] == [3, 4]
    if not torch.cuda.is_available():
        assert resumed == whole
        assert filecmp.cmp(
            *(tmp_path / name / "model.safetensors" for name in ("whole", "resumed")), shallow=False
        )


def test_folds_are_scored_without_the_test_images(tmp_path, without_forms):
    splits = make_splits(tmp_path / "images", train=8)
    wrong = [
        replace(one, label=other.label) for one, other in zip(splits.test, splits.test[::-1], strict=True)
    ]
    card, _ = train(
        RunConfig("macnn", "quick", epochs=8, folds=2), replace(splits, test=wrong), tmp_path / "m"
    )
    assert (card.metrics["accuracy"], card.metrics["folds"]["accuracy"]["values"]) == (0, [1, 1])


def test_a_model_of_format_1_gives_the_answer_that_it_gave_then(tmp_path):
    path = write(tmp_path / "a.png", encoded(picture(5, "sandstorm"), "PNG"))
    [prediction] = Model.load(Path(__file__).parents[1] / "stored/format_1").predict([Example(path)])
    assert math.log(prediction.probabilities["other"]) == pytest.approx(math.log(5.3848e-15), abs=0.01)


def test_ma_cnn_learns_and_a_seed_repeats_the_run(tmp_path, without_forms):
    splits = make_splits(tmp_path / "images", train=8)
    first, second, other = (
        train(RunConfig("macnn", "quick", epochs=6, seed=seed), splits, tmp_path / "model")[0]
        for seed in (1, 1, 2)
    )
    assert first.metrics["accuracy"] == 1
    assert first.curve[-1]["train_loss"] < first.curve[0]["train_loss"] / 2
    if not torch.cuda.is_available():
        assert first.curve == second.curve != other.curve


def test_mmfn_tells_identical_pictures_apart_by_whatever_weather_it_gets(tmp_path, without_forms):
    path = write(tmp_path / "same.jpg", encoded(picture()))

    def example(number):
        humidity, wind, label = (30, 12, "cirrus") if number % 2 else (80, 2, "cumulus")
        return Example(
            path, {"humidity_pct": humidity + number / 4, "wind_speed_ms": wind + number / 20}, label
        )

    examples = list(map(example, range(48)))
    splits = Splits(examples[16:], examples[6:16], examples[:6])
    card, _ = train(RunConfig("mmfn", "quick"), splits, tmp_path / "m")
    assert card.metrics["accuracy"] == 1

    readings = [{}, {"humidity_pct": 33}, {"wind_speed_ms": 13}, {"humidity_pct": 85}, {"wind_speed_ms": 3}]
    blind, *partial = Model.load(tmp_path / "m").predict([Example(path, reading) for reading in readings])
    assert blind.weather_used == {}
    [absurd] = Model.load(tmp_path / "m").predict([Example(path, {"wind_speed_ms": 60})])
    assert absurd.probabilities == pytest.approx(blind.probabilities, abs=1e-3)
    assert "far outside" in absurd.weather_unused["wind_speed_ms"]
    assert blind.probabilities["cirrus"] == pytest.approx(0.5, abs=0.2)
    assert [one.label for one in partial] == ["cirrus", "cirrus", "cumulus", "cumulus"]
    weights = load_file(tmp_path / "m" / "model.safetensors")
    assert weights["network.weather.layers.3.weight"].abs().max() <= 0.01


@pytest.mark.skipif(torch.cuda.is_available(), reason="GPU runs do not repeat exactly")
@pytest.mark.parametrize("network", TRAINABLE)
def test_the_test_images_change_nothing_in_the_model(network, tmp_path, without_forms):
    splits = make_splits(tmp_path / "images", train=2)
    other = [replace(one, label="other", weather={"wind_speed_ms": 99}) for one in splits.test[:2]]
    first, second = (
        train(RunConfig(network, "quick", epochs=2), replace(splits, test=test), tmp_path / name)[0]
        for name, test in (("first", splits.test), ("second", other))
    )
    assert replace(first, metrics={}) == replace(second, metrics={})
    assert filecmp.cmp(
        tmp_path / "first/model.safetensors", tmp_path / "second/model.safetensors", shallow=False
    )


def test_training_stops_once_validation_stops_improving(tmp_path, monkeypatch, without_forms):
    monkeypatch.setattr("ml.device.half_type", lambda: None)
    presets = NETWORKS["macnn"].presets
    patient = replace(presets["quick"], epochs=50, keep_best_epoch=True, min_epochs=2, patience=2)
    monkeypatch.setitem(presets, "quick", patient)
    splits, steps = make_splits(tmp_path / "images"), []
    # With the validation labels swapped, all learning makes validation worse.
    swapped = [
        replace(one, label=other.label)
        for one, other in zip(splits.validation, splits.validation[::-1], strict=True)
    ]
    card, _ = train(
        RunConfig("macnn", "quick"), replace(splits, validation=swapped), tmp_path / "m", steps.append
    )
    assert len(card.curve) == 3
    assert any(step.log.startswith("Kept epoch 1,") for step in steps)
    replace(card, temperature=1).save(tmp_path / "m")
    kept = Model.load(tmp_path / "m")
    losses = [
        -math.log(p.probabilities[e.label]) for p, e in zip(kept.predict(swapped), swapped, strict=True)
    ]
    assert sum(losses) / 2 == pytest.approx(card.curve[0]["validation_loss"], rel=0.001)


def test_a_model_from_a_later_release_or_without_its_files_is_refused(tmp_path, without_forms):
    with pytest.raises(InputError, match="missing or damaged"):
        Model.load(tmp_path)
    train(RunConfig("macnn", "quick", epochs=1), make_splits(tmp_path / "images"), tmp_path)
    card = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(card | {"format_version": 3}))
    with pytest.raises(InputError, match="later release"):
        Model.load(tmp_path)

"""The fast forms of a model, against its float32 form."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

from ml.inference import choosing, forms
from ml.progress import silent
from ml.training.card import Card
from ml.training.model import Model
from ml.training.run import RunConfig, train
from ml.training.trained import Trained
from tests.ml.examples import make_splits


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    splits = make_splits(folder / "images", train=8)
    train(RunConfig("macnn", "quick", epochs=6), splits, folder)
    return folder, splits


def test_forms_are_listed_by_speed_and_the_first_sound_one_is_used(run):
    folder, splits = run
    model = Model.load(folder)
    listed = model.card.forms
    assert [one["milliseconds"] for one in listed] == sorted(one["milliseconds"] for one in listed)
    assert model.form == next(one["name"] for one in listed if one["is_accurate"])
    assert any(one["name"].startswith("onnx-int") for one in listed)
    exact = [one.probabilities["sandstorm"] for one in Model.load(folder, "float32").predict(splits.test)]
    for form in listed:
        given = [
            one.probabilities["sandstorm"] for one in Model.load(folder, form["name"]).predict(splits.test)
        ]
        assert given == pytest.approx(exact, abs=1e-4 if "float32" in form["name"] else 0.05)


def test_a_form_that_is_fastest_but_wrong_is_not_used(run, tmp_path, monkeypatch):
    folder, splits = run
    card, opened = Card.load(folder), forms.open_form

    def with_broken_integers(name, *rest):
        real = opened(name, *rest)
        encoding = real(np.zeros((1, 64, 64, 3), np.uint8), np.zeros((1, 4), np.float32))[2]
        return (
            (lambda pixels, weather: [None, None, encoding.repeat(len(pixels), 0)]) if "int" in name else real
        )

    monkeypatch.setattr(forms, "open_form", with_broken_integers)
    trained = Trained.load(folder, card)
    timed = choosing.speed_up(card, trained, trained, splits.train, splits.validation, tmp_path, silent)
    fastest = timed.forms[0]
    assert ("int" in fastest["name"], fastest["is_accurate"], fastest["accuracy_lost"]) == (True, False, 0.5)
    assert "int" not in forms.fastest_here(tmp_path, timed)


def test_a_form_is_passed_over_on_a_processor_that_cannot_run_it(run, monkeypatch):
    folder, _ = run
    names = ("gpu-mixed", "onnx-int8", "bfloat16", "onnx-float32")
    card = replace(Card.load(folder), forms=[{"name": name, "is_accurate": True} for name in names])
    monkeypatch.setattr(forms, "processor_flags", lambda: {"avx2"})
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert forms.fastest_here(folder, card) == "onnx-float32"


def test_a_processor_without_vnni_gets_7_bit_weights(run, tmp_path, monkeypatch):
    folder, splits = run
    monkeypatch.setattr(choosing, "processor_flags", lambda: {"avx2"})
    card = Card.load(folder)
    trained = Trained.load(folder, card)
    timed = choosing.speed_up(card, trained, trained, splits.train, splits.validation, tmp_path, silent)
    assert [form["name"] for form in timed.forms if "int" in form["name"]] == ["onnx-int7"]
    weights = [one for one in onnx.load(tmp_path / "model-int7.onnx").graph.initializer if len(one.dims) == 4]
    assert max(abs(onnx.numpy_helper.to_array(one).astype(float)).max() for one in weights) == 64


def test_an_onnx_form_needs_no_torch_and_sends_no_telemetry(run):
    folder, splits = run
    program = f"""
import os, sys
from pathlib import Path
from ml.training.examples import Example
from ml.training.model import Model
[one] = Model.load(Path("{folder}"), "onnx-float32").predict([Example(Path("{splits.test[0].path}"))])
print(one.label, "torch" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert said.stdout.split() == [splits.test[0].label, "False", "1"]


def test_a_failed_export_costs_only_the_onnx_forms(run, tmp_path, monkeypatch):
    folder, splits = run
    monkeypatch.setattr(choosing, "export", lambda *given: 1 / 0)
    card, steps = Card.load(folder), []
    trained = Trained.load(folder, card)
    timed = choosing.speed_up(card, trained, trained, splits.train, splits.validation, tmp_path, steps.append)
    assert timed.forms and not any("onnx" in form["name"] for form in timed.forms)
    assert any("could not be made" in step.log for step in steps)

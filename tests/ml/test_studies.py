from dataclasses import replace

import numpy as np
import pytest
import torch
from skimage.feature import local_binary_pattern

from ml.networks.base import build_network
from ml.networks.textures import BinaryPatterns, VisualWords, circle_differences, uniform_codes
from ml.studies.running import run_study
from ml.studies.tables import PAPERS, RIVALS, plan_of, selected
from ml.training.run import RunConfig
from tests.ml.examples import make_splits


def row_named(paper, title):
    return selected(paper, [title])[0].rows[0]


def network_of(paper, title):
    plan = plan_of(row_named(paper, title), paper, "quick")
    return build_network(plan.network, 2, plan.recipe.options, torch.device("cpu")).eval()


@pytest.mark.parametrize(
    ("title", "length", "losses", "feels_weather"),
    [
        ("Variant 1", 2048, 1, False),
        ("Variant 2 + MI", 2048 + 8, 1, True),
        ("Variant 3", 4096, 2, False),
        ("Variant 4", 4096, 1, True),
        ("Variant 5", 4096, 1, True),
        ("Variant 6", 6144, 1, True),
        ("Variant 7", 8192, 2, True),
        ("LBP (16, 2)", 18, 0, False),
        ("CLBP (8, 1)", 200, 0, False),
        ("CLBP (24, 3) + MI", 1352 + 8, 0, True),
        ("BoVW", 300, 0, False),
        ("PBoVW", 6300, 0, False),
    ],
)
@torch.no_grad()
def test_each_method_has_the_papers_features(title, length, losses, feels_weather):
    network, images = network_of("mmfn", title), torch.rand(1, 3, 224, 224)
    visual = network.encode(images).visual
    assert torch.equal(visual, torch.cat([part(images) for part in network.frozen_parts().values()], dim=1))
    calm, stormy = (network(visual, torch.full((1, 4), value)) for value in (0.0, 1.0))
    assert calm.features.shape[1] == length == sum(block.length for block in network.feature_blocks)
    assert (len(calm.logits), not torch.equal(calm.features, stormy.features)) == (losses, feels_weather)


@torch.no_grad()
def test_variant_7_takes_responses_in_no_order():
    maps = network_of("mmfn", "Variant 7").encode(torch.rand(1, 3, 224, 224)).visual[0, 2048:].view(512, 49)
    assert (maps.diff() > 0).any()


@pytest.mark.parametrize("radius", [1, 2, 3])
def test_binary_patterns_are_scikit_images(radius):
    grey = np.random.default_rng(0).integers(256, size=(40, 40), dtype=np.uint8)
    expected = local_binary_pattern(grey, 8 * radius, radius, "uniform")[radius:-radius, radius:-radius]
    _, differences = circle_differences(torch.from_numpy(grey).float()[None], radius)
    assert (uniform_codes(differences >= 0)[0].numpy() == expected).mean() > 0.995


def test_histograms_tell_textures_apart_but_not_their_shifts():
    y, x = torch.meshgrid(torch.arange(96.0), torch.arange(96.0), indexing="ij")
    noise = torch.rand(3, 96, 96, generator=torch.Generator().manual_seed(0)) / 50
    textures = (
        torch.stack([(x / 3).sin(), (x / 3 + 2).sin(), (x / 3).sin() * (y / 3).sin()]) / 3 + 0.5 + noise
    )
    images = textures[:, None].expand(-1, 3, -1, -1)
    for network in (BinaryPatterns(2, 1, completed=True), VisualWords(2)):
        network.look_over(lambda: torch.rand(8, 3, 96, 96, generator=torch.Generator().manual_seed(1)))
        stripes, shifted, spots = network.encode(images).visual
        assert (stripes - shifted).norm() < (stripes - spots).norm()


@pytest.mark.parametrize("title", ["VGG16", "MobileNet V2"])
@torch.no_grad()
def test_a_rival_has_about_the_papers_parameters_and_attention_adds_its_own(title):
    plain, attentive = (
        sum(one.numel() for one in network_of("macnn", name).parameters()) for name in (title, f"{title}-A")
    )
    assert plain == pytest.approx(row_named("macnn", title).published["parameters"], rel=0.02)
    assert attentive - plain == 2 * 7 * 7 + 1


@pytest.mark.parametrize("title", [title for title, (weights, *_) in RIVALS.items() if weights])
@torch.no_grad()
def test_every_rival_runs_with_attention(title):
    network = network_of("macnn", f"{title}-A")
    visual = network.encode(torch.rand(1, 3, 224, 224)).visual
    assert network(visual, torch.zeros(1, 4)).logits[0].shape == (1, 2)


def test_the_tables_hold_every_row():
    assert [len(table.rows) for paper in PAPERS.values() for table in paper.tables] == [
        11,
        27,
        5,
        7,
        7,
        8,
        3,
        11,
        10,
    ]


def test_a_study_quotes_trains_each_configuration_once_and_resumes(tmp_path):
    splits = make_splits(tmp_path / "images", train=6)
    config = RunConfig("macnn", "quick", epochs=1, weights_folder=tmp_path, work_folder=tmp_path / "work")
    only, steps = ["MA-CNN", "MA-CNN without attention", "NASNetMobile", "VGG19"], []
    results = run_study(config, only, splits, steps.append)
    vgg, nasnet, without, whole = results["tables"][0]["rows"]
    assert "SKYSIFT_WEIGHTS_DIR" in vgg["note"] and vgg["measured"] is nasnet["measured"] is None
    assert nasnet["published"]["weighted_f1"] == 0.833
    assert without["measured"]["parameters"] < whole["measured"]["parameters"]
    assert results["tables"][1]["rows"] == [whole]
    assert len([step for step in steps if step.log]) == 3
    assert run_study(config, only, replace(splits, test=[])) == results

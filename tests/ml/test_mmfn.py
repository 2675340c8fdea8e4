"""The paper's equations, against values worked out by hand or in NumPy."""

import math

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from ml.errors import InputError
from ml.networks.base import Output
from ml.networks.catalog import NETWORKS, RESNET
from ml.networks.mmfn import MMFN, attentive_maps, fuse
from ml.training.loop import learning_rate_factor


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return MMFN(7).eval()


def test_attentive_maps_drop_the_top_five_and_keep_descending_order():
    first = [3, 14, 1, 8, 16, 5, 11, 2, 9, 13, 4, 7, 15, 10, 6, 12]
    second = list(range(160, 0, -10))
    maps, salience = attentive_maps(torch.tensor([first, second]).float().view(1, 2, 4, 4), n=2)
    assert maps.tolist() == [[[[11, 10], [9, 8]], [[110, 100], [90, 80]]]]
    # The first channel chose positions 6, 13, 8 and 3; the second chose 5, 6, 7 and 8.
    assert salience.flatten().tolist() == [0, 0, 0, 0.5, 0, 0.5, 1, 0.5, 1, 0, 0, 0, 0, 0.5, 0, 0]


def test_a_silent_channel_marks_no_place_as_salient():
    assert attentive_maps(torch.zeros(1, 3, 4, 4), n=2)[1].sum() == 0


def test_fusion_is_a_weighted_concatenation():
    fused = fuse(torch.tensor([[1.0, 2.0]]), torch.tensor([[10.0, 20.0]]), (0.3, 0.7))
    assert fused.tolist()[0] == pytest.approx([0.3, 0.6, 7, 14])


def test_the_loss_is_the_weighted_sum_of_two_cross_entropies():
    # Softmax gives the true class 1/4 in the first head and 2/3 in the second.
    logits = (torch.tensor([[1.0, 3.0]]).log(), torch.tensor([[2.0, 1.0]]).log())
    loss = MMFN(2, loss_weights=(2.0, 0.5)).loss(Output(logits, torch.empty(0)), torch.tensor([0]))
    assert loss.item() == pytest.approx(2 * math.log(4) + 0.5 * math.log(1.5))


@torch.no_grad()
def test_the_features_are_resnet_and_its_first_conv3_block_fused_with_weather(network):
    images, weather, tapped = torch.rand(2, 3, 224, 224), torch.rand(2, 4), []
    output = network(network.encode(images).visual, weather)

    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    with network.main.layer2[0].register_forward_hook(lambda _, inputs, result: tapped.append(result)):
        global_features = network.main((images - mean) / std)
    assert tapped[0].shape == (2, 512, 28, 28)
    maps = -np.sort(-tapped[0].flatten(2).numpy())[..., 5:54].reshape(2, 512, 7, 7)
    local_features = network.attentive(torch.from_numpy(maps)).mean(dim=(2, 3))
    weather_features = network.weather(weather)
    parts = [0.3 * global_features, 0.7 * weather_features, 0.3 * local_features, 0.7 * weather_features]

    assert output.features.shape == (2, 8192)
    torch.testing.assert_close(output.features, torch.cat(parts, dim=1))
    torch.testing.assert_close(output.logits[0], network.fc5(torch.cat(parts[:2], dim=1)))
    torch.testing.assert_close(output.logits[1], network.fc6(torch.cat(parts[2:], dim=1)))


def test_the_layers_have_the_papers_sizes(network):
    def count(part):
        return sum(parameter.numel() for parameter in part.parameters())

    assert count(network.main) == 23_508_032
    assert count(network.attentive) == (9 * 512 + 1) * 512 + 2 * 512 + 513 * 2048 + 2 * 2048
    assert count(network.weather) == 9 * 64 + 65 * 256 + 257 * 512 + 513 * 2048 + 2 * (64 + 256 + 512)
    assert count(network.fc5) == count(network.fc6) == 4097 * 7


@torch.no_grad()
def test_the_weight_box_holds_the_weather_network_alone():
    network = MMFN(2)
    for parameter in network.parameters():
        parameter.normal_()
    network.constrain()
    assert max(one.abs().max() for one in network.weather.parameters()) == pytest.approx(0.01)
    assert network.fc5.weight.abs().max() > 1


@torch.no_grad()
def test_absent_weather_is_not_any_value(network):
    absent, zero, middle = network.weather(torch.tensor([[torch.nan] * 4, [0.0] * 4, [0.5] * 4]))
    assert absent.isfinite().all()
    assert not torch.equal(absent, zero)
    assert not torch.equal(absent, middle)


def test_the_paper_preset_has_the_papers_recipe():
    recipe = NETWORKS["mmfn"].presets["paper"]
    rates = [recipe.learning_rate * learning_rate_factor(recipe, done) for done in (0, 14.9, 15, 34.9, 35)]
    assert rates == pytest.approx([3e-4, 3e-4, 6e-5, 6e-5, 1.2e-5])
    assert (recipe.resize, recipe.crop, recipe.epochs, recipe.batch_size) == (252, 224, 50, 32)
    assert (recipe.optimiser, recipe.momentum, recipe.weight_decay) == ("sgd", 0.9, 2e-4)
    assert not recipe.frozen_encoder


def test_weights_come_from_a_chosen_folder(tmp_path):
    weights = timm.create_model(RESNET).state_dict()
    save_file(weights, tmp_path / f"{RESNET}.safetensors")
    network = MMFN(2)
    network.load_pretrained(tmp_path)
    assert torch.equal(network.main.layer4[2].conv3.weight, weights["layer4.2.conv3.weight"])


def test_missing_or_wrong_weights_fail_and_say_how_to_supply_them(network, tmp_path):
    with pytest.raises(InputError, match=r"does not exist.*SKYSIFT_WEIGHTS_DIR"):
        network.load_pretrained(tmp_path)
    save_file({"other": torch.zeros(1)}, tmp_path / f"{RESNET}.safetensors")
    with pytest.raises(InputError, match=r"another model.*SKYSIFT_WEIGHTS_DIR"):
        network.load_pretrained(tmp_path)

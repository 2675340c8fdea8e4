"""The paper's equations, against values worked out by hand or in SciPy."""

import numpy as np
import pytest
import torch
from scipy.signal import correlate
from scipy.special import expit
from torch import nn

from ml.networks.catalog import NETWORKS
from ml.networks.macnn import MACNN, SpatialAttention, Stream, block, opponent_colours


def convolve(planes, layer, output):
    weights, margin = layer.weight[output].detach().numpy(), layer.kernel_size[0] // 2
    padded = np.pad(planes, ((0, 0), (margin, margin), (margin, margin)))
    return correlate(padded, weights, mode="valid")[0] + layer.bias[output].item()


@torch.no_grad()
def test_a_block_is_convolution_then_leaky_relu_then_max_pooling():
    layers, planes = block(3, 2, kernel_size=5), torch.randn(3, 8, 8)
    for output in range(2):
        convolved = convolve(planes.numpy(), layers[0], output)
        expected = np.where(convolved > 0, convolved, 0.1 * convolved).reshape(4, 2, 4, 2).max(axis=(1, 3))
        np.testing.assert_allclose(layers(planes[None])[0, output], expected, atol=1e-5)


@torch.no_grad()
def test_spatial_attention_is_a_sigmoid_of_a_7x7_convolution_of_channel_mean_and_max():
    attention, features = SpatialAttention(), torch.randn(5, 9, 9).numpy()
    expected = expit(convolve(np.stack([features.mean(0), features.max(0)]), attention.convolution, 0))
    assert attention.convolution.kernel_size == (7, 7)
    np.testing.assert_allclose(attention(torch.from_numpy(features)[None])[0, 0], expected, atol=1e-5)


@torch.no_grad()
def test_a_stream_joins_attended_and_plain_features():
    stream, images = Stream(3, (4, 4, 4, 6)).eval(), torch.randn(1, 3, 32, 32)
    nn.init.zeros_(stream.attention.convolution.weight)
    nn.init.constant_(stream.attention.convolution.bias, np.log(3))
    joined, attention = stream(images)
    plain = stream.blocks(images)
    torch.testing.assert_close(attention, torch.full((1, 1, 2, 2), 0.75))
    torch.testing.assert_close(joined, torch.cat([0.75 * plain, plain], dim=1))


def test_the_network_has_the_papers_streams():
    network = MACNN(2)
    for stream, kernel in zip(network.streams, (3, 5, 7), strict=True):
        shapes = [tuple(one[0].weight.shape) for one in stream.blocks]
        assert shapes == [(o, i, kernel, kernel) for i, o in ((3, 64), (64, 128), (128, 256), (256, 512))]
        assert [isinstance(one[-1], nn.Dropout2d) for one in stream.blocks] == [False, True, False, True]
    convolutions = (9 + 25 + 49) * (3 * 64 + 64 * 128 + 128 * 256 + 256 * 512) + 3 * 960
    expected = convolutions + 3 * 99 + 3073 * 512 + 513 * 2
    assert sum(parameter.numel() for parameter in network.parameters()) == expected == 15_872_171


def test_opponent_colours_give_grey_no_tint():
    grey, ochre = opponent_colours(torch.tensor([[0.75] * 3, [0.65, 0.53, 0.35]])[..., None, None]).flatten(1)
    assert grey.tolist() == pytest.approx([1, 0, 0])
    assert ochre.tolist() == pytest.approx([0.04, 2, 1], abs=1e-4)


def test_the_paper_preset_has_the_papers_recipe():
    recipe = NETWORKS["macnn"].presets["paper"]
    assert (recipe.optimiser, recipe.learning_rate, recipe.momentum, recipe.batch_size) == (
        "adam",
        1e-4,
        0.99,
        16,
    )
    assert (recipe.min_epochs, recipe.epochs, recipe.options) == (100, 300, {})

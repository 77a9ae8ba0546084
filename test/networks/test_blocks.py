"""Each block against a slow rendering of its equations, or against another implementation."""

import itertools
import math

import numpy as np
import pytest
import torch
from torch.nn import functional
from torchvision.ops import deform_conv2d
from ultralytics.nn.modules import Conv

from crop_severity_ros.networks import attention, bifpn, sampling

CHANNELS, HEIGHT, WIDTH = 32, 5, 6
PIXELS = list(itertools.product(range(HEIGHT), range(WIDTH)))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def x():
    return torch.randn(2, CHANNELS, HEIGHT, WIDTH)


def scrambled(block):
    """Some blocks start as doing nothing, which would hide a fault."""
    for weights in block.parameters():
        weights.normal_(0, 0.2)
    return block.eval()


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def softmax(values):
    return np.exp(values) / np.exp(values).sum()


def linear(layer, vector):
    return layer.weight[..., 0, 0].numpy() @ vector + (0 if layer.bias is None else layer.bias.numpy())


def bottleneck(layers, vector):
    return linear(layers[2], np.maximum(linear(layers[0], vector), 0))


def filtered(planes, kernel):
    reach = kernel.shape[-1] // 2
    padded, result = np.pad(planes, ((0, 0), (reach, reach), (reach, reach))), np.zeros((HEIGHT, WIDTH))
    for y, x in PIXELS:
        result[y, x] = (padded[:, y : y + 2 * reach + 1, x : x + 2 * reach + 1] * kernel).sum()
    return result


def channel_weights(block, u):
    return sigmoid(bottleneck(block.shared, u.mean((1, 2))) + bottleneck(block.shared, u.max((1, 2))))[:, None, None]


def squeeze_excitation(block, u):
    return u * sigmoid(bottleneck(block.gate, u.mean((1, 2))))[:, None, None]


def disease_enhance(block, u):
    grey = u.mean(0)[None]
    contrast = np.abs(grey - filtered(grey, np.full((1, 3, 3), 1 / 9)))
    wide, point = block.places[:2]
    places = sigmoid(filtered(contrast, wide.weight[0].numpy()) * point.weight.item() + point.bias.item())
    return u * channel_weights(block.channels, u) * places


def cbam(block, u):
    u = u * channel_weights(block.channels, u)
    return u * sigmoid(filtered(np.stack([u.mean(0), u.max(0)]), block.places.weight[0].numpy()))


def context_aggregation(block, u):
    pixels = [u[:, y, x] for y, x in PIXELS]
    shares = softmax(np.array([linear(block.key, each)[0] for each in pixels]))
    context = linear(block.out, sum(s * linear(block.value, each) for s, each in zip(shares, pixels, strict=True)))
    return np.array([each + sigmoid(linear(block.wanted, each)) * context for each in pixels]).T.reshape(u.shape)


def efficient_multi_scale(block, u):
    results = []
    for group in np.split(u, 8):
        gated = group.copy()
        for y, x in PIXELS:
            row, column = group[:, y].mean(1), group[:, :, x].mean(1)
            gated[:, y, x] *= sigmoid(linear(block.strips, row)) * sigmoid(linear(block.strips, column))
        wide = [(each - each.mean()) / math.sqrt(each.var() + 1e-5) for each in gated]
        wide = wide * block.norm.weight.numpy()[:, None, None] + block.norm.bias.numpy()[:, None, None]
        local = np.array([filtered(group, k.numpy()) for k in block.local.weight])
        local += block.local.bias.numpy()[:, None, None]
        crossed = np.tensordot(softmax(wide.mean((1, 2))), local, 1) + np.tensordot(
            softmax(local.mean((1, 2))), wide, 1
        )
        results.append(group * sigmoid(crossed))
    return np.concatenate(results)


def carafe(block, u):
    kernels = functional.pixel_shuffle(block.kernels(torch.from_numpy(u[None])), 2)[0].numpy()
    padded, result = np.pad(u, ((0, 0), (2, 2), (2, 2))), np.zeros((CHANNELS, 2 * HEIGHT, 2 * WIDTH))
    for y, x in itertools.product(range(2 * HEIGHT), range(2 * WIDTH)):
        around = padded[:, y // 2 : y // 2 + 5, x // 2 : x // 2 + 5]
        result[:, y, x] = (around * softmax(kernels[:, y, x]).reshape(5, 5)).sum((1, 2))
    return result


def dysample(block, u):
    result = np.zeros((CHANNELS, 2 * HEIGHT, 2 * WIDTH))
    for y, x, group in itertools.product(range(2 * HEIGHT), range(2 * WIDTH), range(4)):
        move = linear(block.offsets, u[:, y // 2, x // 2]).reshape(4, 2, 2, 2)[group, :, y % 2, x % 2] / 4
        across, down = np.clip((np.array([x, y]) + 0.5) / 2 - 0.5 + move, 0, (WIDTH - 1, HEIGHT - 1))
        part = slice(8 * group, 8 * group + 8)
        for row, column in PIXELS:
            nearness = max(1 - abs(row - down), 0) * max(1 - abs(column - across), 0)
            result[part, y, x] += nearness * u[part, row, column]
    return result


def partial_convolution(block, u):
    return np.concatenate([[filtered(u[:8], kernel.numpy()) for kernel in block.convolution.weight], u[8:]])


@pytest.mark.parametrize(
    ("kind", "slowly"),
    [
        (attention.SqueezeExcitation, squeeze_excitation),
        (attention.DiseaseEnhance, disease_enhance),
        (attention.Cbam, cbam),
        (attention.ContextAggregation, context_aggregation),
        (attention.EfficientMultiScale, efficient_multi_scale),
        (sampling.Carafe, carafe),
        (sampling.DySample, dysample),
        (bifpn.PartialConvolution, partial_convolution),
    ],
)
def test_a_block_follows_its_equations(kind, slowly, x):
    block = scrambled(kind(CHANNELS))
    np.testing.assert_allclose(block(x), [slowly(block, each) for each in x.numpy()], atol=1e-4)


def test_deformable_convolution_matches_torchvision(x):
    block = scrambled(sampling.Deformable(Conv(CHANNELS, 12, 3)))
    down, across, strength = block.offsets(x).split(9, 1)
    assert down.abs().max() > HEIGHT  # Some taps leave the picture.
    offsets, kernel = torch.stack([down, across], 2).flatten(1, 2), block.mix.conv.weight.reshape(12, CHANNELS, 3, 3)
    expected = block.mix.act(block.mix.bn(deform_conv2d(x, offsets, kernel, padding=1, mask=strength.sigmoid())))
    np.testing.assert_allclose(block(x), expected, atol=1e-4)


def test_deformable_convolution_starts_as_the_one_it_replaces(x):
    plain = Conv(CHANNELS, 12, 3).eval()
    np.testing.assert_allclose(sampling.Deformable(plain).eval()(x), plain(x), atol=1e-5)


def test_fusion_drops_a_negative_weight_and_normalises_the_rest(x):
    fusion = bifpn.Fusion(3)
    fusion.weights.copy_(torch.tensor([3.0, -2.0, 1.0]))
    np.testing.assert_allclose(fusion([x, x * 100, x * 5]), x * 2, rtol=1e-4)

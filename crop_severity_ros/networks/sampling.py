"""Blocks that choose where to look: two ways to double a map's size, and deformable convolution."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv


def _sampled(features: Tensor, across: Tensor, down: Tensor, outside: str) -> Tensor:
    """For offsets of N x K x H x W, in pixels from each pixel, the features there: N x C x K x H x W."""
    height, width = features.shape[2:]
    xs = torch.arange(width, device=features.device) + across.float()
    ys = torch.arange(height, device=features.device)[:, None] + down.float()
    grid = torch.stack([(2 * xs + 1) / width - 1, (2 * ys + 1) / height - 1], -1).flatten(1, 2)
    found = functional.grid_sample(features.float(), grid, padding_mode=outside, align_corners=False)
    return found.reshape(-1, features.shape[1], across.shape[1], height, width)


class Carafe(nn.Module):
    """Wang et al., 2019: each new pixel is a mix of the 5 x 5 around its source, in shares that the content sets."""

    SIDE = 5

    def __init__(self, width: int) -> None:
        super().__init__()
        self.kernels = nn.Sequential(Conv(width, 64), Conv(64, 4 * self.SIDE**2, 3, act=False))

    def forward(self, features: Tensor) -> Tensor:
        height, width = features.shape[2:]
        shares = self.kernels(features).permute(0, 2, 3, 1).reshape(-1, height, width, self.SIDE**2, 4).softmax(3)
        padded = functional.pad(features.permute(0, 2, 3, 1), (0, 0, *(self.SIDE // 2,) * 4))
        ys, xs, steps = (torch.arange(count, device=features.device) for count in (height, width, self.SIDE))
        corners, taps = ys[:, None] * padded.shape[2] + xs, steps[:, None] * padded.shape[2] + steps
        around = padded.flatten(1, 2).index_select(1, (corners[..., None] + taps.flatten()).flatten())
        around = around.reshape(-1, height, width, self.SIDE**2, features.shape[1])
        mixed = shares.transpose(3, 4) @ around
        return functional.pixel_shuffle(mixed.permute(0, 4, 3, 1, 2).flatten(1, 2), 2)


class DySample(nn.Module):
    """Liu et al., 2023: bilinear doubling whose sampling points move, apart for each of four groups of channels."""

    GROUPS, REACH = 4, 0.25
    corners: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.offsets = nn.Conv2d(width, self.GROUPS * 2 * 4, 1)
        for weights in self.offsets.parameters():
            nn.init.normal_(weights, std=0.001)
        corners = torch.tensor([[-1, 1, -1, 1], [-1, -1, 1, 1]]) / 4
        self.register_buffer("corners", corners[..., None, None], persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        channels, height, width = features.shape[1:]
        offsets = self.REACH * self.offsets(features).reshape(-1, 2, 4, height, width) + self.corners
        groups = features.reshape(-1, channels // self.GROUPS, height, width)
        found = _sampled(groups, offsets[:, 0], offsets[:, 1], "border")
        return functional.pixel_shuffle(found.reshape(-1, 4 * channels, height, width), 2)


class Deformable(nn.Module):
    """DCNv2, by Zhu et al., 2019: a 3 x 3 convolution whose taps move and fade. It starts as `plain` does."""

    taps: Tensor

    def __init__(self, plain: Conv) -> None:
        super().__init__()
        inputs = plain.conv.in_channels
        self.offsets = nn.Conv2d(inputs, 27, 3, padding=1)
        for weights in self.offsets.parameters():
            nn.init.zeros_(weights)
        self.mix = Conv(9 * inputs, plain.conv.out_channels)
        self.mix.conv.weight.data = 2 * plain.conv.weight.data.flatten(1)[..., None, None]  # Each tap starts at half.
        self.mix.bn = plain.bn
        taps = torch.tensor(list(itertools.product((-1.0, 0.0, 1.0), repeat=2)))
        self.register_buffer("taps", taps.T[..., None, None], persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        down, across, strength = self.offsets(features).split(9, 1)
        found = _sampled(features, across + self.taps[1], down + self.taps[0], "zeros")
        mixed: Tensor = self.mix((found * strength.sigmoid()[:, None]).flatten(1, 2))
        return mixed

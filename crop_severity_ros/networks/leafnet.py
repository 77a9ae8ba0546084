"""The `default` network: one pass from pixels to maps of leaf, lesion, leaf edge and leaf depth."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"


def convolution(inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Depthwise(nn.Conv2d):
    """Stays in float32 under CPU autocast: oneDNN's bfloat16 gradients for these are 3 to 7 times slower."""

    def forward(self, input: Tensor) -> Tensor:
        if input.is_cuda or input.dtype == self.weight.dtype:
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


class Merge(nn.Module):
    """One step down the decoder: coarse features, doubled in size, join the backbone's finer ones."""

    def __init__(self, coarse: int, fine: int, mix: nn.Module) -> None:
        super().__init__()
        self.narrow = convolution(coarse, fine)
        self.mix = mix

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        mixed: Tensor = self.mix(functional.interpolate(self.narrow(coarse), scale_factor=2.0) + fine)
        return mixed


def _separable(width: int) -> nn.Sequential:
    return nn.Sequential(convolution(width, width, 5, groups=width), convolution(width, width))


class Refine(nn.Module):
    """Widens the view, which telling large leaves apart needs. It starts as doing nothing."""

    def __init__(self, width: int) -> None:
        super().__init__()
        silent = nn.BatchNorm2d(width)
        nn.init.zeros_(silent.weight)
        self.change = nn.Sequential(convolution(width, width, 5, groups=width), nn.Conv2d(width, width, 1, bias=False))
        self.change.append(silent)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.change(features))


class LeafNet(nn.Module):
    """Takes BGR from 0 to 255, N x 3 x H x W with sides that are multiples of 32.

    Gives logits: `tissue` (leaf, lesion) at the input's size and `shape` (edge, depth) at a quarter of it.
    """

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=pretrained)
        self.stem = nn.Sequential(backbone.get_submodule("conv_stem"), backbone.get_submodule("bn1"))
        self.stages = nn.ModuleList(list(backbone.get_submodule("blocks").children())[:4])
        self.merges = nn.ModuleList(
            [
                Merge(128, 96, _separable(96).extend([Refine(96), Refine(96)])),
                Merge(96, 64, _separable(64).append(Refine(64))),
                Merge(64, 32, convolution(32, 32, 3)),
            ]
        )
        # ImageNet's features discard where inside a 4 x 4 cell a border lies; this branch keeps it.
        self.detail = nn.Sequential(nn.Conv2d(32, 32, 2, 2, bias=False), nn.BatchNorm2d(32), nn.ReLU(inplace=True))
        self.tissue = nn.Sequential(convolution(64, 48), nn.Conv2d(48, 2 * 16, 1))
        self.shape = nn.Conv2d(64, 2, 1)
        # The pretrained stem expects RGB; swapping its inputs once saves converting every frame.
        first = self.stem.get_parameter("0.weight")
        first.data = first.data.flip(1)
        for module in self.modules():
            if isinstance(module, nn.Conv2d) and module.groups > 1 and module.kernel_size[0] * module.stride[0] > 3:
                module.__class__ = Depthwise

    def cells(self, bgr: Tensor) -> tuple[Tensor, Tensor]:
        """As `forward`, with each 4 x 4 cell of `tissue` still folded into 16 channels."""
        stem = features = self.stem((bgr - 114.0) / 58.0)
        pyramid = []
        for stage in self.stages:
            features = stage(features)
            pyramid.append(features)
        for merge, fine in zip(self.merges, pyramid[-2::-1], strict=True):
            features = merge(features, fine)
        features = torch.cat([features, self.detail(stem)], 1)
        return self.tissue(features), self.shape(features)

    def forward(self, bgr: Tensor) -> tuple[Tensor, Tensor]:
        tissue, shape = self.cells(bgr)
        return functional.pixel_shuffle(tissue, 4), shape

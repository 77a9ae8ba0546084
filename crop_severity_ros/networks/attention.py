"""The attention blocks that the papers use or compare. Each takes and gives N x C x H x W."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from crop_severity_ros.networks.architecture import Attention

_REDUCTION = 16


def _bottleneck(width: int) -> nn.Sequential:
    narrow = max(width // _REDUCTION, 1)
    return nn.Sequential(nn.Conv2d(width, narrow, 1, bias=False), nn.ReLU(), nn.Conv2d(narrow, width, 1, bias=False))


class SqueezeExcitation(nn.Module):
    """Hu et al., 2018; equations 1 to 3 of the strawberry paper."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = _bottleneck(width)

    def forward(self, features: Tensor) -> Tensor:
        return features * torch.sigmoid(self.gate(features.mean((2, 3), keepdim=True)))


class ChannelWeights(nn.Module):
    """The mean and the peak of each channel through one shared bottleneck; equation 1 of the aloe paper."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.shared = _bottleneck(width)
        for weights in self.shared.parameters():
            nn.init.kaiming_normal_(weights, nonlinearity="relu")

    def forward(self, features: Tensor) -> Tensor:
        mean, peak = features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)
        return torch.sigmoid(self.shared(mean) + self.shared(peak))


class DiseaseEnhance(nn.Module):
    """Equations 1 to 4 of the aloe paper."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channels = ChannelWeights(width)
        self.places = nn.Sequential(nn.Conv2d(1, 1, 7, padding=3, bias=False), nn.Conv2d(1, 1, 1), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        grey = features.mean(1, keepdim=True)
        contrast = (grey - functional.avg_pool2d(grey, 3, 1, 1)).abs()
        enhanced: Tensor = features * self.channels(features) * self.places(contrast)
        return enhanced


class Cbam(nn.Module):
    """Woo et al., 2018. Ultralytics' block of this name leaves out the peak and the bottleneck."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channels = ChannelWeights(width)
        self.places = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        features = features * self.channels(features)
        pooled = torch.cat([features.mean(1, keepdim=True), features.amax(1, keepdim=True)], 1)
        return torch.mul(features, torch.sigmoid(self.places(pooled)))


class EfficientMultiScale(nn.Module):
    """EMA, by Ouyang et al., 2023: in each group of channels, two branches weigh each other's pixels."""

    GROUPS = 8

    def __init__(self, width: int) -> None:
        super().__init__()
        self.group = width // self.GROUPS
        self.strips = nn.Conv2d(self.group, self.group, 1)
        self.local = nn.Conv2d(self.group, self.group, 3, padding=1)
        self.norm = nn.GroupNorm(self.group, self.group)

    def forward(self, features: Tensor) -> Tensor:
        groups = features.reshape(-1, self.group, *features.shape[2:])
        rows, columns = (self.strips(groups.mean(axis, keepdim=True)).sigmoid() for axis in (3, 2))
        wide, local = self.norm(groups * rows * columns), self.local(groups)
        crossed = (
            wide.mean((2, 3), keepdim=True).softmax(1) * local + local.mean((2, 3), keepdim=True).softmax(1) * wide
        )
        gated: Tensor = groups * crossed.sum(1, keepdim=True).sigmoid()
        return gated.reshape(features.shape)


class ContextAggregation(nn.Module):
    """Liu et al., 2021: one summary of the whole map, added to each pixel as far as that pixel asks for it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.wanted, self.key = nn.Conv2d(width, 1, 1), nn.Conv2d(width, 1, 1)
        self.value, self.out = nn.Conv2d(width, width, 1), nn.Conv2d(width, width, 1)
        for weights in self.out.parameters():
            nn.init.zeros_(weights)

    def forward(self, features: Tensor) -> Tensor:
        shares = self.key(features).flatten(2).softmax(2)
        context = (self.value(features).flatten(2) * shares).sum(2)[..., None, None]
        return torch.addcmul(features, self.wanted(features).sigmoid(), self.out(context))


BLOCKS: dict[Attention, Callable[[int], nn.Module]] = {
    "se": SqueezeExcitation,
    "cbam": Cbam,
    "ema": EfficientMultiScale,
    "context-aggregation": ContextAggregation,
    "de": DiseaseEnhance,
}

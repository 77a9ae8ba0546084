"""Batched augmentation on the training device. It draws from torch's global generator."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_BLUR_RADIUS = 3


def _sample_uniform(images: Tensor, low: float, high: float) -> Tensor:
    """Returns one value per image, shaped to broadcast over N x C x H x W."""
    return low + (high - low) * torch.rand(len(images), 1, 1, 1, device=images.device)


def _add_shadows(images: Tensor) -> Tensor:
    noise = torch.randn(len(images), 1, 4, 4, device=images.device)
    noise = functional.interpolate(noise, images.shape[2:], mode="bicubic") - _sample_uniform(images, 0, 0.8)
    return images * (1 - _sample_uniform(images, 0.25, 0.62) * (noise * _sample_uniform(images, 5, 50)).sigmoid())


def _blur(images: Tensor) -> Tensor:
    """Convolves with an anisotropic Gaussian, which covers defocus and motion in any direction."""
    offsets = torch.arange(-_BLUR_RADIUS, _BLUR_RADIUS + 1, device=images.device)
    x, y, angle = offsets[None], offsets[:, None], _sample_uniform(images, 0, math.pi)
    along = (x * angle.cos() + y * angle.sin()) / _sample_uniform(images, 0.4, 1.5)
    across = (y * angle.cos() - x * angle.sin()) / _sample_uniform(images, 0.35, 0.9)
    kernels = (-(along**2 + across**2) / 2).exp()
    padded = functional.pad(images.transpose(0, 1), (_BLUR_RADIUS,) * 4, "replicate").contiguous()
    return functional.conv2d(padded, kernels / kernels.sum((2, 3), keepdim=True), groups=len(images)).transpose(0, 1)


def _jitter_colours(images: Tensor) -> Tensor:
    count, device = len(images), images.device
    strength = _sample_uniform(images, 0.1, 1.5).clamp(max=1)[..., 0]

    def sample_normal(deviation: float, rows: int = 1, columns: int = 1) -> Tensor:
        return deviation * strength * torch.randn(count, rows, columns, device=device)

    saturation = sample_normal(0.2).exp()
    mixing = saturation * torch.eye(3, device=device) + (1 - saturation) / 3 + sample_normal(0.015, 3, 3)
    warmth = sample_normal(0.09) * torch.arange(-1, 2, device=device)[:, None]
    gain = (warmth + strength * _sample_uniform(images, -0.8, 0.5)[..., 0]).exp()
    matrix = (gain * mixing / 255)[..., None, None]
    mixed = matrix[:, :, 0] * images[:, :1]
    mixed.addcmul_(matrix[:, :, 1], images[:, 1:2]).addcmul_(matrix[:, :, 2], images[:, 2:])
    return mixed.clamp_(0, 1).pow_(sample_normal(0.15).exp()[..., None]).mul_(255)


def apply_photometric_augmentation(images: Tensor) -> Tensor:
    """Returns N x 3 x H x W `images`, from 0 to 255, with random shadows, colours, exposure, blur and noise."""
    images = images.to(torch.float32, copy=True)
    shadowed, blurred, noisy = (
        torch.randperm(len(images), device=images.device)[: math.ceil(fraction * len(images))]
        for fraction in (0.18, 0.22, 0.2)
    )
    images[shadowed] = _add_shadows(images[shadowed])
    images = _jitter_colours(images)
    images[blurred] = _blur(images[blurred])
    subset = images[noisy]
    images[noisy] = (subset + torch.randn_like(subset) * _sample_uniform(subset, 0.5, 6)).clamp_(0, 255)
    return images

"""A large network on DINOv2 that labels what the datasets leave unknown."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from crop_severity_ros.networks.leafnet import convolution

ENCODER = "facebook/dinov2-base"
_PATCH_SIDE, _FEATURE_LAYERS = 14, (3, 6, 9, 12)
_PIXELS_PER_PATCH = 32 / 3
"""The image is upscaled for the encoder, so that a small lesion fills more of a patch."""


class Teacher(nn.Module):
    """Has LeafNet's inputs and outputs. The encoder gives semantics, and a convolutional branch exact boundaries."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(ENCODER, drop_path_rate=0.1, dtype=torch.float32)
        self.encoder.embeddings.requires_grad_(False)
        feature_count = len(_FEATURE_LAYERS) * self.encoder.config.hidden_size
        self.project = nn.Sequential(convolution(feature_count, 384), convolution(384, 256, 3))
        self.upsample = nn.Sequential(nn.Conv2d(256, 4 * 128, 1), nn.PixelShuffle(2), convolution(128, 128, 3))
        self.stride2 = nn.Sequential(convolution(3, 32, 3, 2), convolution(32, 48, 3))
        self.stride4 = nn.Sequential(convolution(48, 96, 3, 2), convolution(96, 128, 3))
        self.fuse = nn.Sequential(convolution(256, 128, 3), convolution(128, 128, 3), convolution(128, 48, 3))
        self.tissue = nn.Sequential(convolution(96, 48, 3), nn.Conv2d(48, 8, 1), nn.PixelShuffle(2))
        self.shape = nn.Conv2d(48, 2, 1)

    def forward(self, bgr: Tensor) -> tuple[Tensor, Tensor]:
        rgb = (bgr.flip(1) - 114.0) / 58.0
        rows, columns = (round(side / _PIXELS_PER_PATCH) for side in rgb.shape[2:])
        upscaled = functional.interpolate(rgb, (rows * _PATCH_SIDE, columns * _PATCH_SIDE), mode="bilinear")
        layers = self.encoder(upscaled, output_hidden_states=True).hidden_states
        tokens = [functional.layer_norm(layers[index][:, 1:], layers[0].shape[-1:]) for index in _FEATURE_LAYERS]
        semantics = self.upsample(self.project(torch.cat(tokens, 2).unflatten(1, (rows, columns)).permute(0, 3, 1, 2)))
        stride2 = self.stride2(rgb)
        stride4 = self.stride4(stride2)
        semantics = functional.interpolate(semantics, stride4.shape[2:], mode="bilinear").to(stride4.dtype)
        fused = self.fuse(torch.cat([stride4, semantics], 1))
        upsampled = functional.interpolate(fused, scale_factor=2.0).to(stride2.dtype)
        return self.tissue(torch.cat([stride2, upsampled], 1)), self.shape(fused)

"""The task of `default` and its teacher: maps of leaf, lesion, leaf edge and depth into the leaf."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.datasets.sample import INSTANCE_CHANNEL, Sample
from crop_severity_ros.training.config import BatchConfig
from crop_severity_ros.training.data.augmentation import apply_photometric_augmentation
from crop_severity_ros.training.data.loading import load_batches, load_replayed_batches
from crop_severity_ros.training.data.targets import compute_shape_targets
from crop_severity_ros.training.hardware import create_autocast
from crop_severity_ros.training.losses import compute_shape_loss, compute_tissue_loss


@dataclass(frozen=True)
class DenseSegmentationTask:
    sample_scene: Callable[[Generator, int], Sample]
    """Returns one square scene with the given side."""
    batch: BatchConfig

    def create_batch(self, random: Generator, count: int) -> list[Bytes]:
        scenes = [self.sample_scene(random, self.batch.side) for _ in range(count)]
        return [
            np.stack([scene.bgr for scene in scenes]),
            np.stack([scene.labels[..., :INSTANCE_CHANNEL] for scene in scenes]),
            np.stack([compute_shape_targets(scene.labels) for scene in scenes]),
        ]

    def load_batches(self, seed: int, start_step: int, device: torch.device) -> Iterator[list[Tensor]]:
        create_batch = partial(self.create_batch, count=self.batch.new_scenes or self.batch.size)
        if self.batch.new_scenes:
            size, buffer_steps = self.batch.size, self.batch.buffer_steps
            return load_replayed_batches(create_batch, seed, start_step, device, size, buffer_steps)
        return load_batches(create_batch, seed, start_step, device)

    def compute_loss(self, network: nn.Module, batch: list[Tensor]) -> Tensor:
        images, tissue_labels, shape_labels = (part.permute(0, 3, 1, 2) for part in batch)
        images = apply_photometric_augmentation(images).contiguous(memory_format=torch.channels_last)
        with create_autocast(images.device):
            tissue, shape = network(images)
        tissue_loss = compute_tissue_loss(tissue.contiguous(), tissue_labels.contiguous())
        return tissue_loss + compute_shape_loss(shape.contiguous(), shape_labels.contiguous())

    def create_calibration_images(self, count: int) -> list[Bytes]:
        torch.manual_seed(0)
        images = torch.from_numpy(self.create_batch(np.random.default_rng(0), count)[0]).permute(0, 3, 1, 2)
        return list(apply_photometric_augmentation(images).byte().permute(0, 2, 3, 1).contiguous().numpy())

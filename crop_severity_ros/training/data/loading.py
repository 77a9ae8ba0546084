"""Deterministic batch loading: a batch depends only on the seed and the step."""

import itertools
import sys
from collections.abc import Callable, Iterator

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from crop_severity_ros.arrays import Bytes

BatchFactory = Callable[[Generator], list[Bytes]]


class _SeededBatches(Dataset[list[Tensor]]):
    def __init__(self, create_batch: BatchFactory, seed: int) -> None:
        self._create_batch, self._seed = create_batch, seed

    def __getitem__(self, step: int) -> list[Tensor]:
        return [torch.from_numpy(part) for part in self._create_batch(np.random.default_rng([self._seed, step]))]


def load_batches(
    create_batch: BatchFactory, seed: int, start_step: int, device: torch.device
) -> Iterator[list[Tensor]]:
    """Yields the batches from `start_step` on. With a GPU, worker processes create them."""
    on_gpu = device.type == "cuda"
    worker_count = on_gpu * max(cv2.getNumberOfCPUs() - 2, 1)
    cv2.setNumThreads(0)  # OpenCV's threads would compete with torch's, which busy-wait between operations.
    loader = DataLoader(
        _SeededBatches(create_batch, seed),
        batch_size=None,
        sampler=itertools.count(start_step),
        num_workers=worker_count,
        pin_memory=on_gpu,
        # The default start method since Python 3.14 would copy every photo into each worker.
        multiprocessing_context="fork" if worker_count and sys.platform == "linux" else None,
        generator=torch.Generator(),  # Otherwise the loader draws from the global generator.
    )
    for batch in loader:
        yield [part.to(device, non_blocking=True) for part in batch]


def load_replayed_batches(
    create_batch: BatchFactory, seed: int, start_step: int, device: torch.device, batch_size: int, buffer_steps: int
) -> Iterator[list[Tensor]]:
    """Yields `batch_size` samples per step from a ring buffer on `device` of the last `buffer_steps` batches.

    A GPU consumes samples faster than the CPU composes them. Every part of a batch must be N x H x W x C with H = W;
    all parts get the same random rotation and reflection.
    """
    first_step, buffers = max(start_step - buffer_steps + 1, 0), list[Tensor]()
    for step, batch in enumerate(load_batches(create_batch, seed, first_step, device), first_step):
        buffers = buffers or [part.new_empty((buffer_steps, *part.shape)) for part in batch]
        for buffer, part in zip(buffers, batch, strict=True):
            buffer[step % buffer_steps] = part
        if step >= start_step:
            indices = torch.randint(min(step + 1, buffer_steps) * len(batch[0]), (batch_size,), device=device)
            parts = (buffer.flatten(0, 1)[indices] for buffer in buffers)
            yield [part.transpose(1, 1 + step % 2).rot90(step // 2 % 4, (1, 2)).contiguous() for part in parts]

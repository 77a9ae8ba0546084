"""The task of the papers' networks: a box, a class and a mask per instance, with Ultralytics' loss.

Labels stay raster masks: as polygons, healthy tissue would lose the holes that its lesions make.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from ultralytics.cfg import get_cfg

from crop_severity_ros.arrays import Bytes, Floats, Integers
from crop_severity_ros.datasets.sample import INSTANCE_CHANNEL, LESION_CHANNEL, Sample, is_positive
from crop_severity_ros.grading.areas import measure_areas
from crop_severity_ros.grading.segmentation import Segmentation, resize_labels
from crop_severity_ros.networks.architecture import Method
from crop_severity_ros.training.data.loading import load_batches
from crop_severity_ros.training.data.paper_augmentation import augment_appearance, sample_layout
from crop_severity_ros.training.hardware import create_autocast

_MIN_INSTANCE_PIXELS = 6
_MASK_STRIDE = {"carafe-se": 4, "dedb": 2}


def extract_instances(labels: Bytes, method: Method) -> tuple[Integers, Integers, Floats]:
    """Returns the map of instance ids from 1, and each instance's class and box (left, top, right, bottom).

    `carafe-se` has healthy and diseased leaves, `dedb` each leaf's healthy tissue and each lesion.
    """
    ids, lesion = labels[..., INSTANCE_CHANNEL].astype(np.uint16), is_positive(labels[..., LESION_CHANNEL])
    class_ids = np.zeros(256, np.intp)
    if method == "carafe-se":
        class_ids[ids[labels[..., LESION_CHANNEL] > 0]] = 1
    else:
        count, lesion_ids = cv2.connectedComponents(lesion.view(np.uint8))
        ids[lesion] = lesion_ids[lesion] + 255
        class_ids = np.concatenate([class_ids, np.ones(count - 1, np.intp)])
    areas = measure_areas(Segmentation(ids, np.zeros_like(lesion), np.zeros(len(class_ids)), *ids.shape[::-1]))
    is_large_enough = areas.leaf_pixels >= _MIN_INSTANCE_PIXELS
    return (
        (np.cumsum(is_large_enough) * is_large_enough).astype(np.uint16).take(ids),
        class_ids[is_large_enough],
        areas.corners[is_large_enough].astype(np.float32),
    )


@dataclass(frozen=True)
class InstanceSegmentationTask:
    sample_photo: Callable[[Generator], Sample]
    """Returns one whole photo."""
    method: Method
    batch_size: int
    side: int

    def load_batches(self, seed: int, start_step: int, device: torch.device) -> Iterator[list[Tensor]]:
        return load_batches(partial(self.create_batch, count=self.batch_size), seed, start_step, device)

    def create_calibration_images(self, count: int) -> list[Bytes]:
        return list(self.create_batch(np.random.default_rng(0), count)[0])

    def create_batch(self, random: Generator, count: int) -> list[Bytes]:
        side = self.side
        images, masks, instances, mask_side = [], [], [], side // _MASK_STRIDE[self.method]
        for index in range(count):
            scene = sample_layout(random, self.sample_photo, side, self.method)
            ids, class_ids, boxes = extract_instances(scene.labels, self.method)
            images.append(augment_appearance(random, scene.bgr, self.method))
            masks.append(resize_labels(ids, mask_side, mask_side).astype(np.int32))
            start, end = boxes[:, :2] / side, boxes[:, 2:] / side
            instances.append(
                np.column_stack([np.full(len(class_ids), index), class_ids, (start + end) / 2, end - start])
            )
        return [np.stack(images), np.stack(masks), np.concatenate(instances).astype(np.float32)]

    def compute_loss(self, network: nn.Module, batch: list[Tensor]) -> Tensor:
        images, masks, instances = batch
        if not hasattr(network, "args"):
            network.args = get_cfg()
        with create_autocast(images.device):
            outputs = network(images.permute(0, 3, 1, 2).flip(1) / 255)
        outputs = {name: value.float() if isinstance(value, Tensor) else value for name, value in outputs.items()}
        outputs["feats"] = [value.float() for value in outputs["feats"]]  # The loss creates its anchors in their dtype.
        targets = {"batch_idx": instances[:, 0], "cls": instances[:, 1], "bboxes": instances[:, 2:], "masks": masks}
        return network.loss(targets, outputs)[0].sum()  # type: ignore[no-any-return, operator]

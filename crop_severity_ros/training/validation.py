"""Scores a dense network on held-out samples, and selects its lesion threshold."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from crop_severity_ros.arrays import Floats
from crop_severity_ros.datasets.sample import LEAF_CHANNEL, LESION_CHANNEL, UNKNOWN, Sample, is_positive
from crop_severity_ros.networks.leafnet import LeafNet
from crop_severity_ros.perception.input_size import compute_input_size
from crop_severity_ros.training.hardware import create_autocast

LESION_THRESHOLDS = np.linspace(-1.5, 1.5, 13)
"""The candidates, as logits."""
_FALSE_ALARM_SEVERITY, _MISS_SEVERITY = 0.01, 0.001


def predict_logits(
    network: nn.Module, samples: list[Sample], input_pixels: int, flips: tuple[tuple[int, ...], ...] = ((),)
) -> Iterator[tuple[Sample, Tensor, Tensor]]:
    """Yields each sample with its tissue and shape logits at the input size, averaged over `flips` of the axes."""
    device, by_size = next(network.parameters()).device, defaultdict(list)
    for sample in samples:
        by_size[compute_input_size(sample.bgr.shape[1], sample.bgr.shape[0], input_pixels)].append(sample)
    for size, group in by_size.items():
        for start in range(0, len(group), 16):
            batch = group[start : start + 16]
            resized = np.stack([sample.resize(*size).bgr for sample in batch])
            images = torch.from_numpy(resized).to(device).permute(0, 3, 1, 2).float()
            with torch.no_grad(), create_autocast(device):
                outputs = [[logits.float().flip(axes) for logits in network(images.flip(axes))] for axes in flips]
            tissue, shape = (torch.stack(logits).mean(0) for logits in zip(*outputs, strict=True))
            yield from zip(batch, tissue, shape, strict=True)


def _compute_iou(counts: Floats) -> Floats:
    """`counts` holds the intersection and the union along its first axis."""
    return np.asarray(counts[0] / np.maximum(counts[1], 1))


@dataclass(frozen=True)
class DenseValidator:
    """The score is the mean lesion IoU of `mask_groups`, less the false alarm rate on the lesion-free `samples`.

    The remaining samples, which have lesion or unknown pixels, give the miss rate that `miss_weight` weights.
    A sample's group is the first component of its name.
    """

    samples: list[Sample]
    input_pixels: int
    mask_groups: tuple[str, ...]
    miss_weight: float = 0

    def __call__(self, network: nn.Module) -> dict[str, float]:
        lesion_counts: dict[str, Floats] = defaultdict(lambda: np.zeros((2, len(LESION_THRESHOLDS))))
        leaf_counts, false_alarms, misses = np.zeros(2), [], []
        for sample, tissue, _ in predict_logits(network, self.samples, self.input_pixels):
            logits = functional.interpolate(tissue[None], sample.bgr.shape[:2], mode="bilinear")[0].cpu().numpy()
            leaf_labels, lesion_labels = (cv2.extractChannel(sample.labels, n) for n in (LEAF_CHANNEL, LESION_CHANNEL))
            leaf, true_leaf = (logits[LEAF_CHANNEL] > 0) & (leaf_labels != UNKNOWN), is_positive(leaf_labels)
            leaf_counts += np.count_nonzero(leaf & true_leaf), np.count_nonzero(leaf | true_leaf)
            true_lesion = is_positive(lesion_labels)
            candidates = (logits[LESION_CHANNEL] > LESION_THRESHOLDS[0]) & (lesion_labels != UNKNOWN)
            predicted = logits[LESION_CHANNEL][candidates] > LESION_THRESHOLDS[:, None]
            if (group := sample.name.split("/")[0]) in self.mask_groups:
                intersection = predicted[:, true_lesion[candidates]].sum(1)
                lesion_counts[group] += intersection, predicted.sum(1) + true_lesion.sum() - intersection
                continue
            lesion_logits = logits[LESION_CHANNEL][logits[LESION_CHANNEL] > LESION_THRESHOLDS[0]]
            leaf_area = max(int(np.count_nonzero(logits[LEAF_CHANNEL] > 0)), 1)
            severities = (lesion_logits > LESION_THRESHOLDS[:, None]).sum(1) / leaf_area
            if lesion_labels.any():
                misses.append(severities < _MISS_SEVERITY)
            else:
                false_alarms.append(severities >= _FALSE_ALARM_SEVERITY)
        ious = {group: _compute_iou(counts) for group, counts in lesion_counts.items()}
        mean_iou, false_alarm_rate, miss_rate = (
            np.mean(rows or np.zeros((1, len(LESION_THRESHOLDS))), axis=0)
            for rows in (list(ious.values()), false_alarms, misses)
        )
        scores = mean_iou - false_alarm_rate - self.miss_weight * miss_rate
        # The small penalty resolves a flat optimum in favour of the threshold that the loss was trained for.
        best = int(np.argmax(scores - 0.002 * np.abs(LESION_THRESHOLDS)))
        metrics = {f"{group}.lesion_iou": float(iou[best]) for group, iou in ious.items()}
        leaf_iou = float(_compute_iou(leaf_counts))
        return metrics | {
            "leaf_iou": leaf_iou,
            "false_alarm_rate": float(false_alarm_rate[best]),
            "miss_rate": float(miss_rate[best]),
            "lesion_threshold": float(LESION_THRESHOLDS[best]),
            "score": fmean([float(scores[best]), leaf_iou]),
        }


def apply_lesion_threshold(network: LeafNet, threshold: float) -> None:
    """Folds `threshold` into the output bias, so that the exported network's threshold is 0."""
    with torch.no_grad():
        network.tissue.get_parameter("1.bias").view(2, -1)[LESION_CHANNEL] -= threshold

"""Losses that skip unknown pixels."""

import torch
from torch import Tensor
from torch.nn import functional

from crop_severity_ros.datasets.sample import LEAF_CHANNEL, LESION_CHANNEL, PROBABILITY_SCALE, UNKNOWN


def _compute_bce_dice_loss(logits: Tensor, labels: Tensor, per_image_weight: float = 0.0) -> Tensor:
    """Cross entropy plus Dice over the batch. Dice per image makes small lesions and false alarms count."""
    known = (labels != UNKNOWN).float()
    target = labels * known / PROBABILITY_SCALE
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, target, known, reduction="sum") / (
        known.sum() + 1
    )
    probability = logits.sigmoid() * known
    intersection, total = (probability * target).sum((1, 2)), (probability + target).sum((1, 2))
    pooled = 1 - (2 * intersection.sum() + 1) / (total.sum() + 1)
    return cross_entropy + pooled + per_image_weight * (1 - (2 * intersection + 30) / (total + 30)).mean()


def compute_tissue_loss(logits: Tensor, labels: Tensor) -> Tensor:
    logits = logits.float()
    lesion = _compute_bce_dice_loss(logits[:, LESION_CHANNEL], labels[:, LESION_CHANNEL], per_image_weight=0.7)
    return _compute_bce_dice_loss(logits[:, LEAF_CHANNEL], labels[:, LEAF_CHANNEL]) + 1.5 * lesion


def compute_shape_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """`labels` holds edge and depth, from 0 to PROBABILITY_SCALE."""
    logits = logits.float()
    known = (labels[:, 1] != UNKNOWN).float()
    target = labels[:, 1] * known / PROBABILITY_SCALE
    weight = known * torch.where(target > 0, 1.0, 0.2)
    cross_entropy = functional.binary_cross_entropy_with_logits(logits[:, 1], target, reduction="none")
    depth = ((cross_entropy + 2 * (logits[:, 1].sigmoid() - target).abs()) * weight).sum() / (weight.sum() + 1)
    return _compute_bce_dice_loss(logits[:, 0], labels[:, 0]) + 2 * depth

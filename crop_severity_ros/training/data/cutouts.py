"""Extracts leaves and fruit from labelled photos, to paste into other scenes."""

import cv2
import numpy as np

from crop_severity_ros.datasets.sample import INSTANCE_CHANNEL, LEAF_CHANNEL, Sample, erode_mask, is_positive
from crop_severity_ros.synthesis.compositing import Cutout

CUTOUT_LENGTH = 256
_MIN_WIDTH_PIXELS = 60


def extract_cutouts(sample: Sample) -> list[Cutout]:
    """Returns the instances that do not touch the image border, each scaled to CUTOUT_LENGTH."""
    cutouts, instance_ids = [], np.ascontiguousarray(sample.labels[..., INSTANCE_CHANNEL])
    for instance_id in range(1, int(instance_ids.max()) + 1):
        x, y, width, height = cv2.boundingRect((instance_ids == instance_id).view(np.uint8))
        margin = min(x, y, sample.bgr.shape[1] - x - width, sample.bgr.shape[0] - y - height)
        if margin > 1 and min(width, height) > _MIN_WIDTH_PIXELS and max(width, height) > CUTOUT_LENGTH / 2.2:
            window = np.s_[y - 2 : y + height + 2, x - 2 : x + width + 2]
            crop = Sample("", sample.bgr[window], sample.labels[window]).rescale(CUTOUT_LENGTH / max(width, height))
            mask = erode_mask(crop.labels[..., INSTANCE_CHANNEL] == instance_id, 1 + (x + y) % 3)
            cutouts.append(Cutout(crop.bgr, mask, crop.labels))
    return [cutout for cutout in cutouts if cutout.mask.any()]


def compute_solidity(cutout: Cutout) -> float:
    """Returns the area over the convex hull's area, which is low for an occluded leaf."""
    contours = cv2.findContours(cutout.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return float(np.count_nonzero(cutout.mask) / max(cv2.contourArea(cv2.convexHull(np.concatenate(contours))), 1))


def resize_cutout(cutout: Cutout, length: float) -> Cutout:
    resized = Sample("", cutout.bgr, cutout.labels).rescale(length / max(cutout.mask.shape))
    coverage = cv2.resize(cutout.mask.astype(np.float32), resized.bgr.shape[1::-1], interpolation=cv2.INTER_AREA)
    return Cutout(resized.bgr, (coverage > 0.5) & is_positive(resized.labels[..., LEAF_CHANNEL]), resized.labels)

"""Finds lesions by HSV thresholds: the second phase of the strawberry paper."""

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes
from crop_severity_ros.grading.profile import HsvRange, HsvRanges
from crop_severity_ros.grading.segmentation import Segmentation, resize_labels, resize_mask
from crop_severity_ros.perception.input_size import fit_long_side

MAX_HSV_SIDE = 1920
"""The thresholds are applied to the image's own pixels, up to this longer side."""


def _threshold_range(hsv: Bytes, limits: HsvRange) -> Bools:
    low, high = np.array([limits.hue, limits.saturation, limits.value], np.uint8).T
    return np.greater(cv2.inRange(hsv, low.copy(), high.copy()), 0)


def add_hsv_lesions(segmentation: Segmentation, is_diseased: Bools, bgr: Bytes, ranges: HsvRanges) -> Segmentation:
    """Thresholds the leaves whose id is set in `is_diseased`. Pixels in neither range lower a leaf's confidence."""
    if max(bgr.shape) > MAX_HSV_SIDE:
        bgr = cv2.resize(bgr, fit_long_side(segmentation.width, segmentation.height, MAX_HSV_SIDE))
    size, id_count = (bgr.shape[1], bgr.shape[0]), len(is_diseased)
    ids, hsv = resize_labels(segmentation.leaf_ids, *size), cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV)
    examined = resize_mask(is_diseased.take(segmentation.leaf_ids), *size)
    lesion = _threshold_range(hsv, ranges.diseased) & examined
    unclassified = examined & ~lesion & ~_threshold_range(hsv, ranges.healthy)
    unclassified_counts, examined_counts = (
        cv2.calcHist([ids], [0], mask.view(np.uint8), [id_count], [0, id_count]).ravel()
        for mask in (unclassified, examined)
    )
    if segmentation.lesion.any():
        lesion |= resize_mask(segmentation.lesion, *size)
    confidence = segmentation.confidence * (1 - unclassified_counts / examined_counts.clip(1))
    return Segmentation(ids, lesion, confidence, segmentation.width, segmentation.height)

"""Finds leaves that are too few pixels long to show a lesion."""

import math

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Integers
from crop_severity_ros.grading.segmentation import Segmentation

MIN_LENGTH_FRACTION = 0.8
"""Of the model card's minimum leaf length."""
_MIN_FOLIAGE_FRACTION = 0.1
"""Less foliage, such as weed seedlings on soil, does not make the whole frame unusable."""


def is_resolution_too_low(segmentation: Segmentation, min_length: float) -> bool:
    """Whether the typical leaf, or the frame itself, is shorter than `min_length` frame pixels."""
    areas, frame_size = segmentation.areas, (segmentation.width, segmentation.height)
    if math.prod(frame_size) < 2 * min_length**2:
        return True
    is_leafy = areas.leaf_pixels.sum() >= _MIN_FOLIAGE_FRACTION * math.prod(frame_size)
    return bool(is_leafy and areas.compute_length_quantile(0.5) < min_length)


def find_short_leaves(segmentation: Segmentation, sampled_ids: Integers, min_length: float) -> Bools:
    """Returns, for each sample, whether it is on a leaf with no leaf of `min_length` within that distance.

    A short instance beside a long one is the visible part of an occluded leaf, and so is one at the frame's border.
    """
    areas = segmentation.areas
    is_long = areas.lengths >= min_length
    is_cut = ((areas.corners[:, :2] == 0) | (areas.corners[:, 2:] == (segmentation.width, segmentation.height))).any(1)
    is_short = ~is_long & ~is_cut & (areas.leaf_pixels > 0)
    diameter = 2 * math.ceil(min_length * sampled_ids.shape[1] / segmentation.width) + 1
    is_near_long = cv2.dilate(is_long.take(sampled_ids).view(np.uint8), np.ones((diameter, diameter), np.uint8))
    return np.asarray(is_short.take(sampled_ids) & (is_near_long == 0))


def format_resolution_advice(leaf_length: float, required_length: float) -> str:
    advice = f"leaves must be at least {required_length:.0f} pixels long"
    if not 0 < leaf_length < required_length:
        return f"{advice}; use a higher resolution or move closer"
    factor = math.ceil(10 * required_length / leaf_length) / 10
    return f"{advice}, but are about {leaf_length:.0f}; use {factor} times the resolution, or move closer"

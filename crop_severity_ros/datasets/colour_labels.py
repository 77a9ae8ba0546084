"""Colour heuristics that label only unambiguous pixels."""

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats
from crop_severity_ros.datasets.sample import dilate_mask, erode_mask, open_mask


def classify_foliage_colour(bgr: Bytes) -> tuple[Bools, Bools]:
    """Returns the masks of clearly green and of clearly not green pixels. Many pixels are in neither."""
    lab = cv2.cvtColor(cv2.GaussianBlur(bgr, (0, 0), 1.5), cv2.COLOR_BGR2LAB).astype(np.int16)
    lightness, red, yellow = lab[..., 0], lab[..., 1] - 128, lab[..., 2] - 128
    green = (red < -13) & (yellow > 3) & (lightness > 45)
    not_green = (red > -1) & (yellow < 35 + 2 * red) | (yellow < -14) | (lightness < 14)
    return erode_mask(green, 1), erode_mask(not_green, 2)


def compute_local_contrast(bgr: Bytes, radius: int) -> tuple[Floats, Floats]:
    """Returns the relative decrease of green and the increase of Lab's a, against the median within `radius`."""
    smoothed = cv2.GaussianBlur(bgr, (0, 0), 1.1)
    channels = (smoothed[..., 1], cv2.cvtColor(smoothed, cv2.COLOR_BGR2LAB)[..., 1])
    median_green, median_red = (cv2.medianBlur(channel, 2 * radius + 1).astype(np.float32) for channel in channels)
    return 1 - channels[0] / (median_green + 1), channels[1] - median_red


def find_spots(bgr: Bytes, leaf: Bools) -> tuple[Bools, Bools]:
    """Returns the masks of reddish spots and of clearly healthy tissue, for a `leaf` that is known to be diseased."""
    redness = compute_local_contrast(bgr, 20)[1]
    spots = (redness > 10) & erode_mask(leaf, 4)
    return spots, classify_foliage_colour(bgr)[0] & ~dilate_mask(redness > 4, 2) & ~dilate_mask(spots, 5)


def find_mildew(bgr: Bytes, leaf: Bools) -> tuple[Bools, Bools]:
    """Returns the masks of whitish patches and of clearly healthy tissue, for a `leaf` that has powdery mildew."""
    whiteness = cv2.GaussianBlur(bgr.min(2), (0, 0), 1.8)
    local_excess = whiteness.astype(np.int16) - cv2.medianBlur(whiteness, 71)
    global_excess = whiteness - np.median(whiteness[leaf]) if leaf.any() else local_excess
    # Opening removes veins, which are as pale as mildew.
    mildew = open_mask((local_excess > 26) & (global_excess > 22) | (global_excess > 65), 2) & erode_mask(leaf, 3)
    return mildew, leaf & ~dilate_mask(open_mask((local_excess > 10) | (global_excess > 30), 2), 3)


def fill_small_holes(mask: Bools, max_area: int) -> Bools:
    _, hole_ids, statistics, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8))
    filled: Bools = mask | (statistics[:, cv2.CC_STAT_AREA] <= max_area).take(hole_ids.astype(np.intp))
    return filled

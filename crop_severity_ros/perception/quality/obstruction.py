"""Finds large parts of a frame that show nothing, as under mud on the lens or a failed lamp.

A scan's background and black mulch show nothing either, but they enclose foliage that is in clear view.
"""

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes

MIN_REGION_FRACTION = 0.06
"""Of the frame."""
_MIN_ENCLOSED_HULL_FRACTION = 0.1
_MIN_ENCLOSED_FOLIAGE_FRACTION = 0.25
"""A region is background if the clear foliage in its convex hull reaches this fraction of all, or that of the hull."""
_MIN_PLAIN_BACKGROUND_FRACTION = 0.7
_MAX_BORDER_FOLIAGE_FRACTION = 0.5
_MAX_LAB_DIFFERENCE = np.array([80, 9, 9])
"""In a scan, a leaf may divide the background. Its parts count as one if their colours differ by no more than this."""
_NEIGHBOURHOOD = np.ones((3, 3), np.uint8)


def _is_scan(is_plain: Bools, is_foliage: Bools) -> bool:
    """Whether the frame has no textured ground, and its foliage is mostly inside it."""
    border = np.concatenate([is_foliage[[0, -1]].ravel(), is_foliage[:, [0, -1]].ravel()])
    is_inside = border.mean() < _MAX_BORDER_FOLIAGE_FRACTION
    return bool(is_inside and is_plain[~is_foliage].mean() >= _MIN_PLAIN_BACKGROUND_FRACTION)


def find_obstructed_cells(is_candidate: Bools, is_plain: Bools, is_foliage: Bools, colours: Bytes) -> Bools:
    """Returns the large components of `is_candidate` that are neither background nor the smooth interior of a leaf.

    `is_plain` marks the cells that may be the background of a scan. `colours` is BGR.
    """
    obstructed = np.zeros(is_candidate.shape, np.uint8)
    min_cell_count = MIN_REGION_FRACTION * is_candidate.size
    if np.count_nonzero(is_candidate) < min_cell_count:
        return obstructed.view(bool)
    opened = cv2.morphologyEx(cv2.medianBlur(is_candidate.view(np.uint8), 3), cv2.MORPH_OPEN, _NEIGHBOURHOOD)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(opened, connectivity=4)
    is_clear_foliage = is_foliage & ~is_candidate
    is_scan = _is_scan(is_plain, is_foliage)
    for label in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= min_cell_count):
        region = labels == label
        touches_border = region[[0, -1]].any() or region[:, [0, -1]].any()
        if not touches_border and is_foliage[region].mean() > 0.5:
            continue
        background = region
        if is_scan:
            lab = cv2.cvtColor(colours, cv2.COLOR_BGR2Lab)
            colour = np.array(cv2.mean(lab, region.view(np.uint8))[:3])
            is_similar = cv2.inRange(lab, colour - _MAX_LAB_DIFFERENCE, colour + _MAX_LAB_DIFFERENCE) > 0
            background = region | (is_similar & is_plain & ~is_foliage)
        hull_points = cv2.convexHull(cv2.findNonZero(background.view(np.uint8)))
        hull = cv2.fillConvexPoly(np.zeros_like(obstructed), hull_points, 1).view(bool)
        enclosed_count = np.count_nonzero(hull & is_clear_foliage)
        max_enclosed_count = min(
            _MIN_ENCLOSED_HULL_FRACTION * np.count_nonzero(hull),
            _MIN_ENCLOSED_FOLIAGE_FRACTION * np.count_nonzero(is_clear_foliage),
        )
        if enclosed_count <= max_enclosed_count:
            obstructed |= region
    return cv2.morphologyEx(obstructed, cv2.MORPH_CLOSE, _NEIGHBOURHOOD).view(bool)

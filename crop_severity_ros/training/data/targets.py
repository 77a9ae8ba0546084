"""Converts instance labels to the edge and depth targets."""

import cv2
import numpy as np

from crop_severity_ros.arrays import Bytes, Floats
from crop_severity_ros.datasets.sample import INSTANCE_CHANNEL, LEAF_CHANNEL, PROBABILITY_SCALE, UNKNOWN

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def compute_shape_targets(labels: Bytes) -> Bytes:
    """Returns H/4 x W/4 x 2: the leaf edge, and the distance into each leaf divided by its maximum.

    The image border is not an edge. Both are unknown on foliage with no instance label.
    """
    subsampled = labels[::2, ::2]
    instance_ids = subsampled[..., INSTANCE_CHANNEL] * (subsampled[..., LEAF_CHANNEL] > 0)
    edge = cv2.morphologyEx(instance_ids, cv2.MORPH_GRADIENT, _CROSS) > 0
    inside = ((instance_ids > 0) & ~edge).astype(np.uint8)
    distance = np.minimum(cv2.distanceTransform(inside, cv2.DIST_L2, 3), sum(inside.shape))
    count, components = cv2.connectedComponents(inside, connectivity=4)
    component_ids = components.astype(np.intp)
    max_distance = np.full(count, 2, np.float32)
    np.maximum.at(max_distance, component_ids.ravel(), distance.ravel())
    known = (instance_ids > 0) | edge | (subsampled[..., LEAF_CHANNEL] < PROBABILITY_SCALE // 5)
    maps: Floats = np.dstack([edge, distance / max_distance[component_ids], known]).astype(np.float32)
    maps = cv2.resize(maps, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    targets: Bytes = np.rint(np.minimum(maps[..., :2] * (2, 1), 1) * PROBABILITY_SCALE).astype(np.uint8)
    targets[maps[..., 2] < 0.5] = UNKNOWN
    return targets

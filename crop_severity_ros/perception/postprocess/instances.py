"""Runs a YOLO network and decodes its instance masks, with the same results as Ultralytics' predictor.

The network gives `candidates`, rows of left, top, right, bottom, confidence, class and mask coefficients, and the
`prototypes` that those coefficients mix into a mask.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats
from crop_severity_ros.perception.backends.base import Backend
from crop_severity_ros.perception.input_size import compute_padded_size, fit_long_side

MIN_CONFIDENCE = 0.25
MAX_INSTANCES = 300
PADDING_VALUE = 114
_NMS_IOU = 0.7


class Instance(NamedTuple):
    kind: int
    confidence: float
    box: Floats
    """Left, top, right and bottom."""
    window: tuple[slice, slice]
    mask: Bools
    """Within `window`."""


def _decode_mask(prototypes: Floats, coefficients: Floats, corners: list[int], stride: int) -> Bools:
    """Combines and upsamples only the prototype cells under the box, plus a margin of one cell."""
    left, top, right, bottom = corners
    x, y = max(left // stride - 1, 0), max(top // stride - 1, 0)
    cells = prototypes[:, y : math.ceil(bottom / stride) + 1, x : math.ceil(right / stride) + 1]
    logits = cv2.resize(np.einsum("c,cyx->yx", coefficients, cells), None, fx=stride, fy=stride)
    return np.asarray(logits[top - y * stride : bottom - y * stride, left - x * stride : right - x * stride] > 0)


def find_instances(
    backend: Backend, side: int, bgr: Bytes, min_confidence: float = MIN_CONFIDENCE
) -> tuple[Bytes, list[Instance]]:
    """Returns the network input without padding, and its instances in order of descending confidence."""
    width, height = fit_long_side(bgr.shape[1], bgr.shape[0], side)
    resized = cv2.resize(bgr, (width, height))
    size = compute_padded_size(bgr.shape[1], bgr.shape[0], side)
    padding_width, padding_height = size[0] - width, size[1] - height
    x, y = padding_width // 2, padding_height // 2
    padded = cv2.copyMakeBorder(
        resized, y, padding_height - y, x, padding_width - x, cv2.BORDER_CONSTANT, value=(PADDING_VALUE,) * 3
    )
    _, candidates, prototypes = backend.run(padded, size)
    candidates = candidates[candidates[:, 4] > min_confidence]
    boxes = np.hstack([candidates[:, :2], candidates[:, 2:4] - candidates[:, :2]])
    kept_indices = cv2.dnn.NMSBoxesBatched(
        boxes.tolist(), candidates[:, 4].tolist(), candidates[:, 5].astype(int).tolist(), 0, _NMS_IOU
    )
    instances = []
    for row in candidates[list(kept_indices)[:MAX_INSTANCES]]:
        box = np.clip(row[:4], (x, y, x, y), (x + width, y + height) * 2)
        left, top, right, bottom = corners = np.ceil(box).astype(int).tolist()
        if right > left and bottom > top:
            mask = _decode_mask(prototypes, row[6:], corners, padded.shape[1] // prototypes.shape[2])
            window = np.s_[top - y : bottom - y, left - x : right - x]
            instances.append(Instance(int(row[5]), float(row[4]), box - (x, y, x, y), window, mask))
    return resized, [instance for instance in instances if instance.mask.any()]

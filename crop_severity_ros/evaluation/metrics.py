"""Agreement metrics of plant pathology and instance segmentation. An undefined metric is None."""

import math

import numpy as np

from crop_severity_ros.arrays import Floats, Integers

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)


def compute_concordance(expected: Floats, predicted: Floats) -> dict[str, float | None]:
    """Lin's coefficient, its 95% interval by Fisher's z (Lin 1989, corrected 2000), and its two factors."""
    names = ("ccc", "ccc_low", "ccc_high", "precision_r", "accuracy_cb")
    if len(expected) < 3 or not np.ptp(expected):
        return dict.fromkeys(names)
    shift, spread = float(predicted.mean() - expected.mean()), float(expected.std() * predicted.std())
    covariance = float(np.cov(expected, predicted, bias=True)[0, 1])
    ccc = 2 * covariance / float(expected.var() + predicted.var() + shift**2)
    if not np.ptp(predicted) or not covariance:
        return dict.fromkeys(names) | {"ccc": 0.0}
    r, u2, complement = covariance / spread, shift**2 / spread, 1 - ccc**2
    low = high = ccc
    if complement > 1e-12:
        variance = (1 - r**2) * ccc**2 / (complement * r**2)
        variance += (2 * ccc**3 * (1 - ccc) * u2 / r - ccc**4 * u2**2 / (2 * r**2)) / complement**2
        half_width = 1.959964 * math.sqrt(max(variance, 0) / (len(expected) - 2))
        low, high = math.tanh(math.atanh(ccc) - half_width), math.tanh(math.atanh(ccc) + half_width)
    return dict(zip(names, (ccc, low, high, r, ccc / r), strict=True))


def match_leaves(true_ids: Integers, predicted_ids: Integers, confidence: Floats) -> Floats:
    """Returns whether each predicted leaf matches a true one, for each of IOU_THRESHOLDS. Ids count from 1."""
    columns = int(true_ids.max()) + 1
    pairs = predicted_ids.astype(np.int64) * columns + true_ids
    intersection = np.bincount(pairs.ravel(), minlength=(len(confidence) + 1) * columns).reshape(-1, columns)
    iou = (intersection / np.maximum(intersection.sum(0) + intersection.sum(1)[:, None] - intersection, 1))[1:, 1:]
    # Leaves do not overlap, so at an IoU above a half no two can match the same one.
    return np.asarray(iou.max(axis=1, initial=0)[:, None] >= IOU_THRESHOLDS - 1e-9, float)


def compute_average_precision(matches: Floats, confidence: Floats, true_count: int) -> Floats:
    """For each of IOU_THRESHOLDS, at COCO's 101 recall levels."""
    predicted = np.cumsum(matches[np.argsort(-confidence, kind="stable")], axis=0)
    precision = predicted / np.arange(1, len(predicted) + 1)[:, None]
    envelope = np.vstack([np.maximum.accumulate(precision[::-1])[::-1], np.zeros(len(IOU_THRESHOLDS))])
    recalls = np.linspace(0, 1, 101) - 1e-9
    return np.array(
        [e[np.searchsorted(f / true_count, recalls)].mean() for e, f in zip(envelope.T, predicted.T, strict=True)]
    )

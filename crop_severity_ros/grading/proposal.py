"""Proposes grade limits where the density of a set's severities changes its slope, as the strawberry paper did."""

from dataclasses import dataclass

import cv2
import numpy as np

from crop_severity_ros.arrays import Floats
from crop_severity_ros.errors import InputError

MIN_LEAF_COUNT = 30
_BANDWIDTH = 0.8
"""The paper's, read as a factor on Scott's rule."""
_SAMPLE_COUNT = 1000
_BIN_WIDTHS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05)


@dataclass(frozen=True, eq=False)
class Proposal:
    limits: list[float]
    bin_width: float
    severities: Floats
    density: Floats
    """At candidate of `severities`."""


def propose_limits(severities: Floats, count: int) -> Proposal:
    """Up to `count` limits between the diseased grades, candidate on an edge of the histogram's bins."""
    diseased = severities[severities > 0]
    if len(diseased) < MIN_LEAF_COUNT or not np.ptp(diseased):
        raise InputError(
            f"limits take {MIN_LEAF_COUNT} diseased leaves of different severity; there are {len(diseased)}"
        )
    width = next(
        (candidate for candidate in _BIN_WIDTHS if 20 * candidate >= np.quantile(diseased, 0.98)), _BIN_WIDTHS[-1]
    )
    end = min(30 * width, 1)
    counts, edges = np.histogram(diseased, _SAMPLE_COUNT, (0, end))
    deviation = _BANDWIDTH * diseased.std() * len(diseased) ** -0.2 * _SAMPLE_COUNT / end
    # Mirrored at 0, where a plain estimate is biased low and has a curvature peak that is not in the data.
    smoothed_counts = cv2.GaussianBlur(counts[None].astype(float), (0, 0), deviation, borderType=cv2.BORDER_REFLECT)[0]
    bin_centres, curvature = (edges[:-1] + edges[1:]) / 2, np.gradient(np.gradient(smoothed_counts))
    # Positive curvature only: a limit at a mode would split a cluster of similar leaves.
    peaks = 1 + np.flatnonzero(
        (curvature[1:-1] > curvature[:-2]) & (curvature[1:-1] >= curvature[2:]) & (curvature[1:-1] > 0)
    )
    limits: list[float] = []
    for peak in peaks[np.argsort(-curvature[peaks])]:
        limit = round(round(bin_centres[peak] / width) * width, 3)
        sizes = np.bincount(np.searchsorted(sorted([*limits, limit]), diseased), minlength=len(limits) + 2)
        if len(limits) < count and sizes.min() >= 0.02 * len(diseased):
            limits.append(float(limit))
    return Proposal(sorted(limits), width, bin_centres, smoothed_counts * _SAMPLE_COUNT / end / len(diseased))

"""A coarse grid over the frame, so that a sprayer needs no image."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats, Integers
from crop_severity_ros.grading.segmentation import HEALTHY, LESION, resize_labels, resize_mask

LONG_SIDE = 64
NO_GRADE = -1
"""The cell has no leaf."""
UNKNOWN_GRADE = -2
"""The cell could not be judged. Equals SeverityGrid.UNKNOWN."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows x columns of equal cells that cover the frame."""

    canopy: Floats
    """The fraction of the cell that is leaf."""
    lesion: Floats
    severity: Floats
    """Of the whole leaf that the cell lies on; NaN where there is none."""
    grade: Integers
    """Of that leaf, or NO_GRADE, or UNKNOWN_GRADE."""


def compute_grid(mask: Bytes, ids: Integers, frame_size: tuple[int, int], severity: Floats, grade: Integers) -> Grid:
    """`severity` and `grade` are indexed by leaf id; `frame_size` is width and height."""
    columns, rows = (max(round(LONG_SIDE * side / max(frame_size)), 1) for side in frame_size)

    def compute_coverage(min_class: int) -> Floats:
        samples = resize_labels(mask, columns * 4, rows * 4) >= min_class
        return cv2.resize(samples.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)

    samples = resize_labels(ids, columns * 4, rows * 4)
    centre_ids = samples[2::4, 2::4]
    max_ids = cv2.dilate(samples, np.ones((4, 4), np.uint8))[2::4, 2::4]
    leaf = np.where(centre_ids > 0, centre_ids, max_ids)
    return Grid(compute_coverage(HEALTHY), compute_coverage(LESION), severity[leaf], grade[leaf])


def mark_unknown_cells(grid: Grid, unknown_mask: Bools) -> Grid:
    """Sets UNKNOWN_GRADE under `unknown_mask`, which covers the frame, except on leaves with a grade above 0."""
    row_count, column_count = grid.grade.shape
    is_unknown = resize_mask(unknown_mask, column_count, row_count) & (grid.grade <= 0)
    return replace(
        grid,
        severity=np.where(is_unknown, np.float32("nan"), grid.severity),
        grade=np.where(is_unknown, np.int8(UNKNOWN_GRADE), grid.grade),
    )


def encode_fraction(fraction: Floats) -> Bytes:
    """Scales 0 to 1 to the bytes 0 to 255 of a message."""
    return cv2.convertScaleAbs(fraction, alpha=255)

"""The output of every segmenter: a leaf id and a lesion flag for each pixel."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Floats, Integers
from crop_severity_ros.grading.areas import Areas, compute_cell_borders, measure_areas

NOT_LEAF, HEALTHY, LESION = range(3)
"""The values of a class mask."""
_ADJACENCY_KERNEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The maps cover the whole frame of `width` x `height` pixels, and may have another resolution."""

    leaf_ids: Integers
    """uint16; 0 where there is no leaf."""
    lesion: Bools
    confidence: Floats
    """From 0 to 1, indexed by leaf id."""
    width: int
    height: int
    model_pixel_areas: Floats | None = field(default=None, kw_only=True)
    """Frame pixels per model pixel, indexed by leaf id. None if all leaves were segmented at the maps' resolution."""

    def __post_init__(self) -> None:
        if self.leaf_ids.ndim != 2 or self.leaf_ids.shape != self.lesion.shape:
            raise ValueError(f"leaf_ids {self.leaf_ids.shape} and lesion {self.lesion.shape} must be equal 2D shapes")

    @cached_property
    def areas(self) -> Areas:
        return measure_areas(self)

    def get_model_pixel_areas(self) -> Floats:
        if self.model_pixel_areas is not None:
            return self.model_pixel_areas
        return np.full(len(self.confidence), self.width * self.height / self.lesion.size)

    def resize_to_frame(self, labels: Integers) -> Integers:
        row_count, column_count = labels.shape
        widened = np.repeat(labels, np.diff(compute_cell_borders(column_count, self.width)), axis=1)
        return np.repeat(widened, np.diff(compute_cell_borders(row_count, self.height)), axis=0)


def find_adjacent_leaves(ids: Integers, lesion: Bools) -> Iterator[tuple[tuple[slice, slice], Bools, int]]:
    """Yields each lesion component outside all leaves: a window, its mask there, and the most adjacent id, or 0."""
    label_count, labels, boxes, _ = cv2.connectedComponentsWithStats((lesion & (ids == 0)).view(np.uint8))
    radius = len(_ADJACENCY_KERNEL) // 2
    for label, (x, y, width, height, _) in zip(range(1, label_count), boxes[1:], strict=True):
        window = np.s_[max(y - radius, 0) : y + height + radius, max(x - radius, 0) : x + width + radius]
        component = labels[window] == label
        neighbourhood = cv2.dilate(component.view(np.uint8), _ADJACENCY_KERNEL) > 0
        overlaps = np.bincount(ids[window][neighbourhood], minlength=2)[1:]
        yield window, component, int(overlaps.argmax() + 1 if overlaps.any() else 0)


def resize_labels(labels: Integers, width: int, height: int) -> Integers:
    return cv2.resize(labels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def resize_mask(mask: Bools, width: int, height: int) -> Bools:
    return resize_labels(mask.view(np.uint8), width, height).view(bool)

"""Finds separate regions of foliage, and assembles the segmentations of their crops."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Integers
from crop_severity_ros.grading.segmentation import Segmentation, resize_labels, resize_mask
from crop_severity_ros.grading.severity import MIN_LEAF_MODEL_PIXELS
from crop_severity_ros.imaging.source import Box

CROP_MARGIN = 0.025
"""On each side, as a fraction of the region's length."""
MAX_MAP_PIXELS = 16_000_000


@dataclass(frozen=True, eq=False)
class Region:
    """A connected component of foliage. Lengths and areas are in frame pixels."""

    box: Box
    area: float
    leaf_length: float
    """Of its longest leaf."""
    label: int
    labels: Integers
    """The component labels of the whole frame."""

    @property
    def length(self) -> int:
        return max(self.box[2] - self.box[0], self.box[3] - self.box[1])


@dataclass(frozen=True, eq=False)
class Crop:
    box: Box
    segmentation: Segmentation
    is_selected: Bools
    """Indexed by leaf id: false for the leaves of other regions that the crop also shows."""


def find_regions(segmentation: Segmentation) -> list[Region]:
    ids = segmentation.leaf_ids
    label_count, labels, stats, _ = cv2.connectedComponentsWithStats((ids > 0).view(np.uint8))
    x_scale, y_scale = segmentation.width / ids.shape[1], segmentation.height / ids.shape[0]
    leaf_lengths = np.zeros(label_count, np.intp)
    np.maximum.at(
        leaf_lengths, labels[::4, ::4].astype(np.intp).ravel(), segmentation.areas.lengths[ids[::4, ::4].ravel()]
    )
    return [
        Region(
            (int(x * x_scale), int(y * y_scale), round((x + width) * x_scale), round((y + height) * y_scale)),
            area * x_scale * y_scale,
            float(leaf_lengths[label]),
            label,
            labels,
        )
        for label, (x, y, width, height, area) in enumerate(stats.tolist())
        if label and area >= MIN_LEAF_MODEL_PIXELS
    ]


def add_margin(box: Box, frame_width: int, frame_height: int) -> Box:
    left, top, right, bottom = box
    margin = math.ceil(CROP_MARGIN * max(right - left, bottom - top))
    return (
        max(left - margin, 0),
        max(top - margin, 0),
        min(right + margin, frame_width),
        min(bottom + margin, frame_height),
    )


def _scale_box(box: Box, frame_size: tuple[int, int], map_shape: tuple[int, ...]) -> tuple[slice, slice]:
    """Returns the non-empty window of `box` in a map of the whole frame."""
    left, top, right, bottom = (np.array(box) * np.tile(np.divide(map_shape[::-1], frame_size), 2)).tolist()
    return np.s_[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]


def select_leaves(region: Region, box: Box, segmentation: Segmentation, frame_size: tuple[int, int]) -> Crop:
    """Selects the leaves of the crop `box` that overlap `region` more than they overlap any other region."""
    labels = region.labels[_scale_box(box, frame_size, region.labels.shape)]
    ids = resize_labels(segmentation.leaf_ids, labels.shape[1], labels.shape[0])
    is_own = labels == region.label
    own_counts, other_counts = (
        np.bincount(ids[mask], minlength=len(segmentation.confidence)) for mask in (is_own, ~is_own & (labels > 0))
    )
    return Crop(box, segmentation, (own_counts > other_counts) & (segmentation.areas.leaf_pixels > 0))


class CropCanvas:
    """The maps of a whole frame, at `scale` map pixels per frame pixel or less, onto which crops are pasted."""

    def __init__(self, width: int, height: int, scale: float) -> None:
        scale = min(scale, 1, math.sqrt(MAX_MAP_PIXELS / (width * height)))
        self._frame_size = (width, height)
        self._ids = np.zeros((math.ceil(height * scale), math.ceil(width * scale)), np.uint16)
        self._lesion = np.zeros(self._ids.shape, bool)
        self._confidences, self._model_pixel_areas = [0.0], [1.0]

    def paste(self, crop: Crop) -> None:
        """A leaf that is mostly on the canvas already, from an earlier crop, is skipped."""
        window, segmentation = _scale_box(crop.box, self._frame_size, self._ids.shape), crop.segmentation
        height, width = self._ids[window].shape
        ids = resize_labels(segmentation.leaf_ids, width, height)
        is_free, id_count = self._ids[window] == 0, len(crop.is_selected)
        free_counts, taken_counts = (np.bincount(ids[mask], minlength=id_count) for mask in (is_free, ~is_free))
        is_new = crop.is_selected & (free_counts > taken_counts)
        new_ids = (is_new * (np.cumsum(is_new) + len(self._confidences) - 1)).astype(np.uint16)[ids]
        is_pasted = is_free & (new_ids > 0)
        np.copyto(self._ids[window], new_ids, where=is_pasted)
        np.copyto(self._lesion[window], resize_mask(segmentation.lesion, width, height), where=is_pasted)
        self._confidences += segmentation.confidence[is_new].tolist()
        self._model_pixel_areas += segmentation.get_model_pixel_areas()[is_new].tolist()

    def get_segmentation(self) -> Segmentation:
        confidence, model_pixel_areas = np.array(self._confidences), np.array(self._model_pixel_areas)
        return Segmentation(self._ids, self._lesion, confidence, *self._frame_size, model_pixel_areas=model_pixel_areas)

"""Segments a frame at the scale where its leaves have a length that the network was trained for.

The result depends on the frame alone, never on earlier frames.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crop_severity_ros.grading.areas import compute_weighted_quantile
from crop_severity_ros.grading.segmentation import Segmentation
from crop_severity_ros.imaging.source import Box, SourceImage
from crop_severity_ros.perception.input_size import SEARCH_ZOOM, ZOOM_LEVELS, compute_zoomed_size
from crop_severity_ros.perception.regions import (
    MAX_MAP_PIXELS,
    Crop,
    CropCanvas,
    Region,
    add_margin,
    find_regions,
    select_leaves,
)
from crop_severity_ros.perception.segmenters.base import Segmenter
from crop_severity_ros.perception.tiling import segment_box

TARGET_LEAF_LENGTH = 90
"""In input pixels. Shorter leaves are segmented again at the zoom level that brings them nearest to this length."""
MIN_ACCEPTED_LENGTH_FRACTION = 0.7
"""A zoomed pass is final if the leaves reach this fraction of TARGET_LEAF_LENGTH in it."""
LENGTH_QUANTILE = 0.5
"""The area-weighted quantile of the leaf lengths that is compared with the target length."""
CLOSED_CANOPY_FRACTION = 0.55
CLOSED_CANOPY_MIN_ZOOM = 3
"""Where foliage covers CLOSED_CANOPY_FRACTION of the frame, merged leaves make the first estimate too long."""
MIN_ZOOM_GAIN = 1.5
"""No further pass is run unless the image has at least this factor more resolution than the last pass used."""
_MIN_LARGE_IMAGE_ZOOM = 5
"""From this resolution on, which is above Full HD, regions are located at SEARCH_ZOOM so that none is missed."""
_MIN_LEAF_AREA_FRACTION = 0.03
"""Of the largest leaf. Smaller instances alone do not cause a close-up to be cropped."""
_MAX_MEAN_LEAVES_PER_REGION = 3
_MAX_REGION_LEAF_LENGTHS = 1.8
"""A region that is longer than this multiple of its longest leaf is a plant or a canopy, not a leaf."""
_MAX_CROP_ATTEMPTS = 3
_MIN_FOLIAGE_FRACTION = 0.03
"""Less foliage is searched at SEARCH_ZOOM whatever its length, so that weeds on bare soil cost no further pass."""


class ScaledSegmentation(NamedTuple):
    segmentation: Segmentation
    zoom: float
    """The linear scale of the pass, relative to the first pass. For crops, that of the typical crop."""


def _get_box_size(box: Box) -> tuple[int, int]:
    return box[2] - box[0], box[3] - box[1]


class _ScaleSelector:
    def __init__(self, segmenter: Segmenter, leaf_length_range: tuple[int, int], source: SourceImage) -> None:
        self._segmenter, self._source = segmenter, source
        self._min_length, self._max_length = leaf_length_range
        self._target_length = min(max(TARGET_LEAF_LENGTH, 1.25 * self._min_length), self._max_length)

    def _get_scale(self, box: Box, zoom: float = 1) -> float:
        """Returns input pixels per frame pixel."""
        return zoom * math.sqrt(self._segmenter.input_pixels / math.prod(_get_box_size(box)))

    def _get_max_zoom(self, box: Box) -> float:
        memory_limit = math.sqrt(MAX_MAP_PIXELS / self._segmenter.input_pixels)
        return min(self._source.max_scale / self._get_scale(box), memory_limit)

    def _run_pass(self, box: Box, zoom: float = 1) -> ScaledSegmentation:
        size = _get_box_size(box)
        if zoom > 1:
            input_size = compute_zoomed_size(*size, self._segmenter.input_pixels, zoom)
            return ScaledSegmentation(segment_box(self._segmenter, self._source, box, input_size), zoom)
        min_scale = 0 if box == self._source.box else self._segmenter.min_source_side / max(size)
        segmentation = self._segmenter.segment(self._source.crop(box, min_scale))
        return ScaledSegmentation(replace(segmentation, width=size[0], height=size[1]), 1)

    def _select_next_zoom(self, box: Box, result: ScaledSegmentation) -> float | None:
        """Returns None if `result` is final."""
        zoom, max_zoom = result.zoom, self._get_max_zoom(box)
        length = result.segmentation.areas.compute_length_quantile(LENGTH_QUANTILE) * self._get_scale(box, zoom)
        accepted_length = self._target_length * (1 if zoom == 1 else MIN_ACCEPTED_LENGTH_FRACTION)
        if length >= accepted_length or max_zoom < MIN_ZOOM_GAIN * zoom:
            return None
        foliage_fraction = result.segmentation.areas.leaf_pixels.sum() / math.prod(_get_box_size(box))
        if foliage_fraction >= _MIN_FOLIAGE_FRACTION:
            min_zoom = CLOSED_CANOPY_MIN_ZOOM if foliage_fraction >= CLOSED_CANOPY_FRACTION else 1
            required_zoom = max(zoom * self._target_length / length, min_zoom)
        elif zoom == 1 or max_zoom >= 3 * zoom:
            required_zoom = zoom * SEARCH_ZOOM
        else:
            return None
        levels = [level for level in ZOOM_LEVELS if level > zoom] or [max_zoom]
        return min(min(levels, key=lambda level: abs(math.log(level / required_zoom))), max_zoom)

    def _refine_zoom(self, box: Box, result: ScaledSegmentation) -> ScaledSegmentation:
        """Measures the leaves after every pass, since small leaves merge into larger instances at a coarse scale."""
        while zoom := self._select_next_zoom(box, result):
            result = self._run_pass(box, zoom)
        return result

    def _find_crop_regions(self, segmentation: Segmentation) -> list[Region]:
        """Returns the regions if the foliage is a few separate, small leaves, and otherwise an empty list."""
        areas, frame_box = segmentation.areas, self._source.box
        # At most half the cost of segmenting the whole frame at its full resolution.
        max_region_count = self._get_max_zoom(frame_box) ** 2 / 2
        lengths = areas.lengths[areas.leaf_pixels > _MIN_LEAF_AREA_FRACTION * areas.leaf_pixels.max()]
        is_close_up = (lengths * self._get_scale(frame_box) >= self._max_length / 2).all()
        if is_close_up or len(lengths) > _MAX_MEAN_LEAVES_PER_REGION * max_region_count:
            return []
        min_length = self._min_length / self._source.max_scale
        regions = [region for region in find_regions(segmentation) if region.length >= min_length]
        single_leaf_area = sum(
            region.area for region in regions if region.length <= _MAX_REGION_LEAF_LENGTHS * region.leaf_length
        )
        is_mostly_leaves = 2 * single_leaf_area > areas.leaf_pixels.sum()
        has_small_region = any(
            region.length * self._get_scale(frame_box) < self._max_length / 2
            and region.area > _MIN_LEAF_AREA_FRACTION * areas.leaf_pixels.max()
            for region in regions
        )
        return regions if is_mostly_leaves and has_small_region and len(regions) <= max_region_count else []

    def _segment_region(self, region: Region) -> Crop:
        """Crops again if the leaves extend beyond `region.box`, which a coarse pass may have underestimated."""
        frame_size = (self._source.width, self._source.height)
        box = add_margin(region.box, *frame_size)
        for _ in range(_MAX_CROP_ATTEMPTS):
            result = self._run_pass(box)
            crop = select_leaves(region, box, result.segmentation, frame_size)
            if not crop.is_selected.any():
                return crop
            corners = result.segmentation.areas.corners[crop.is_selected] + np.tile(box[:2], 2)
            leaf_box = (*corners[:, :2].min(axis=0).tolist(), *corners[:, 2:].max(axis=0).tolist())
            box = add_margin(leaf_box, *frame_size)
            if not any(leaf == old != new for leaf, old, new in zip(leaf_box, crop.box, box, strict=True)):
                break
        return select_leaves(region, crop.box, self._refine_zoom(crop.box, result).segmentation, frame_size)

    def _segment_regions(self, regions: list[Region]) -> ScaledSegmentation:
        frame_size = (self._source.width, self._source.height)
        scales = np.array([self._get_scale(add_margin(region.box, *frame_size)) for region in regions])
        canvas = CropCanvas(*frame_size, 2 * scales.max())
        for region in sorted(regions, key=lambda region: -region.area):
            canvas.paste(self._segment_region(region))
        typical_scale = compute_weighted_quantile(scales, np.array([region.area for region in regions]), 0.5)
        return ScaledSegmentation(canvas.get_segmentation(), typical_scale / self._get_scale(self._source.box))

    def segment_frame(self) -> ScaledSegmentation:
        box = self._source.box
        result, max_zoom = self._run_pass(box), self._get_max_zoom(box)
        if max_zoom < MIN_ZOOM_GAIN:
            return result
        regions = self._find_crop_regions(result.segmentation)
        if max_zoom >= _MIN_LARGE_IMAGE_ZOOM and (regions or not result.segmentation.areas.leaf_pixels.any()):
            result = self._run_pass(box, SEARCH_ZOOM)
            regions = self._find_crop_regions(result.segmentation)
        return self._segment_regions(regions) if regions else self._refine_zoom(box, result)


def segment_at_leaf_scale(segmenter: Segmenter, source: SourceImage) -> ScaledSegmentation:
    if segmenter.leaf_length_range is None:
        return ScaledSegmentation(replace(segmenter.segment(source.bgr), width=source.width, height=source.height), 1)
    return _ScaleSelector(segmenter, segmenter.leaf_length_range, source).segment_frame()

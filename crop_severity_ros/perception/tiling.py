"""Segments a part of a frame at a given input size, in overlapping tiles if that size is large."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from crop_severity_ros.arrays import Integers
from crop_severity_ros.grading.segmentation import Segmentation, resize_labels, resize_mask
from crop_severity_ros.imaging.source import Box, SourceImage
from crop_severity_ros.perception.input_size import STRIDE, Size
from crop_severity_ros.perception.postprocess.merging import find_roots
from crop_severity_ros.perception.segmenters.base import Segmenter

MAX_UNTILED_PIXELS = 1344 * 800
MAX_TILE_SIDE = 1152
TILE_OVERLAP = 128
"""The minimum, in input pixels. Each tile contributes its pixels up to the middle of the overlap."""
_SEAM_WIDTH = 16
"""The width of the strip in which the ids of adjacent tiles are matched."""
MAX_LEAF_COUNT = np.iinfo(np.uint16).max


def plan_tiles(length: int) -> list[tuple[slice, slice]]:
    """Divides one axis into tiles of equal length. Returns each tile's extent, and the core that it contributes."""
    tile_count = max(math.ceil((length - TILE_OVERLAP) / (MAX_TILE_SIDE - TILE_OVERLAP)), 1)
    tile_length = math.ceil((length + (tile_count - 1) * TILE_OVERLAP) / tile_count / STRIDE) * STRIDE
    starts = np.linspace(0, length - tile_length, tile_count).astype(int)
    seams = [0, *((starts[1:] + starts[:-1] + tile_length) // 2).tolist(), length]
    return [
        (slice(start, start + tile_length), slice(*seams[index : index + 2]))
        for index, start in enumerate(starts.tolist())
    ]


def _match_ids(first_ids: Integers, second_ids: Integers) -> list[tuple[int, int]]:
    """Returns the id pairs whose intersection is more than half of their union, in two labellings of one strip."""
    first, second = first_ids.ravel().astype(np.int64), second_ids.ravel()
    keys, intersections = np.unique((first << 32 | second)[(first > 0) & (second > 0)], return_counts=True)
    first_matches, second_matches = keys >> 32, keys & 0xFFFFFFFF
    unions = np.bincount(first)[first_matches] + np.bincount(second)[second_matches] - intersections
    is_match = 2 * intersections > unions
    return list(zip(first_matches[is_match].tolist(), second_matches[is_match].tolist(), strict=True))


def segment_box(segmenter: Segmenter, source: SourceImage, box: Box, input_size: Size) -> Segmentation:
    """Returns a segmentation whose frame is `box`."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    x_scale, y_scale = input_size[0] / width, input_size[1] / height
    min_scale = min(x_scale, y_scale)
    if input_size[0] * input_size[1] <= MAX_UNTILED_PIXELS:
        return replace(segmenter.segment(source.crop(box, min_scale), input_size), width=width, height=height)

    ids, lesion = np.zeros(input_size[::-1], np.int32), np.zeros(input_size[::-1], bool)
    confidences, matches = [0.0], []
    for (rows, core_rows), (columns, core_columns) in product(plan_tiles(input_size[1]), plan_tiles(input_size[0])):
        tile_size = (columns.stop - columns.start, rows.stop - rows.start)
        tile_box = (
            left + round(columns.start / x_scale),
            top + round(rows.start / y_scale),
            left + round(columns.stop / x_scale),
            top + round(rows.stop / y_scale),
        )
        tile = segmenter.segment(source.crop(tile_box, min_scale), tile_size)
        tile_ids = resize_labels(tile.leaf_ids, *tile_size).astype(np.int32)
        tile_ids[tile_ids > 0] += len(confidences) - 1
        confidences += tile.confidence[1:].tolist()

        # Tiles are written in raster order, so the area above and left of the core is final.
        x, y = core_columns.start - columns.start, core_rows.start - rows.start
        x_stop, y_stop = core_columns.stop - columns.start, core_rows.stop - rows.start
        for strip in (np.s_[y:y_stop, max(x - _SEAM_WIDTH, 0) : x], np.s_[max(y - _SEAM_WIDTH, 0) : y, x:x_stop]):
            matches += _match_ids(ids[rows, columns][strip], tile_ids[strip])
        ids[core_rows, core_columns] = tile_ids[y:y_stop, x:x_stop]
        lesion[core_rows, core_columns] = resize_mask(tile.lesion, *tile_size)[y:y_stop, x:x_stop]

    roots, new_ids = np.unique(find_roots(len(confidences), matches), return_inverse=True)
    new_ids[new_ids > MAX_LEAF_COUNT] = 0
    confidence = np.array(confidences)[roots[: MAX_LEAF_COUNT + 1]]
    return Segmentation(new_ids.astype(np.uint16)[ids], lesion, confidence, width, height)

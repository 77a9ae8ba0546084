"""Combines the checks of the whole frame, of its cells and of its leaves."""

import math

import cv2
import numpy as np

from crop_severity_ros.arrays import Bools, Bytes, Floats, Integers
from crop_severity_ros.grading.grades import ImageQuality, Status
from crop_severity_ros.grading.segmentation import Segmentation, resize_labels, resize_mask
from crop_severity_ros.imaging.resizing import resize_image
from crop_severity_ros.imaging.source import SourceImage
from crop_severity_ros.perception.model_directory import DEFAULT_LEAF_LENGTH_PIXELS, INPUT_PIXELS
from crop_severity_ros.perception.quality.cells import CELL_SIZE, CellStatistics, compute_cell_statistics
from crop_severity_ros.perception.quality.frame_defects import (
    CLIPPED_LEVEL,
    MAX_CLIPPED_FRACTION,
    MIN_BRIGHTNESS,
    find_frame_defect,
)
from crop_severity_ros.perception.quality.obstruction import find_obstructed_cells
from crop_severity_ros.perception.quality.resolution import (
    MIN_LENGTH_FRACTION,
    find_short_leaves,
    format_resolution_advice,
    is_resolution_too_low,
)

MIN_LEAF_SHARPNESS = 0.24
MIN_SHARP_LEAF_FRACTION = 0.1
"""In every direction, this fraction of a leaf must reach MIN_LEAF_SHARPNESS. A leaf's interior may be smooth."""
MIN_CELL_SHARPNESS = 0.2
"""The mean over the directions. A large region below this is a candidate for an obstruction."""
MAX_DIM_LEVEL = 40
"""A large, coloured region below this level, and below a quarter of the frame's white level, is unlit."""
MULCH_LEVELS = (20, 70)
"""A smooth, neutral cell between these levels is black mulch, not an obstruction."""
_MAX_NEUTRAL_SATURATION = 50
_MAX_PAPER_DETAIL = 4
MAX_UNKNOWN_FRACTION = 0.9
"""A frame with more unknown cells is rejected."""
_SAMPLES_PER_CELL = 2
"""Along each axis."""
_ADVICE = {
    Status.BLURRED: "focus on the leaves, shorten the exposure or clean the lens",
    Status.TOO_DARK: "add light, and check the lamps and the lens cap",
    Status.GLARE: "lower the exposure or shade the leaves",
    Status.HAZY: "the contrast is too low; check for mist, or condensation on the lens",
    Status.FEATURELESS: "the image shows no detail; check that the lens is clean and uncovered",
    Status.MONOCHROME: "the three channels are equal; grading needs a colour image",
    Status.COLOUR_CAST: "the image is magenta; use white light and an infrared cut filter",
    Status.CORRUPTED: "adjacent rows do not match; check the encoding, the row stride and the cable",
}


def _create_rejection(segmentation: Segmentation, cause: Status, advice: str) -> ImageQuality:
    unknown_leaves = np.ones(len(segmentation.confidence), bool)
    return ImageQuality(cause, f"{cause.words}: {advice}", True, np.ones((1, 1), bool), unknown_leaves)


def _resize_for_analysis(source: SourceImage, zoom: float) -> Bytes:
    """Resizes to the scale at which the leaves were segmented, so that the result does not depend on the camera's."""
    scale = min(zoom * math.sqrt(INPUT_PIXELS / (source.width * source.height)), source.bgr.shape[1] / source.width)
    width, height = (max(round(side * scale / CELL_SIZE), 1) * CELL_SIZE for side in (source.width, source.height))
    return cv2.resize(source.bgr, (width, height))


class _LeafSamples:
    """Leaf ids at _SAMPLES_PER_CELL x _SAMPLES_PER_CELL points of each cell."""

    def __init__(self, segmentation: Segmentation, size: tuple[int, int]) -> None:
        self.size = size
        self.ids: Integers = resize_labels(segmentation.leaf_ids, *size)
        self._counts = np.bincount(self.ids.ravel(), minlength=len(segmentation.confidence)).clip(1)

    def compute_fractions(self, mask: Bools) -> Floats:
        """Returns the fraction of each leaf that lies under `mask`, which covers the frame."""
        masked_counts = np.bincount(self.ids[resize_mask(mask, *self.size)], minlength=len(self._counts))
        fractions: Floats = masked_counts / self._counts
        fractions[0] = 0
        return fractions

    def select_leaves(self, mask: Bools, min_fraction: float) -> Bools:
        """Returns the samples of the leaves that have more than `min_fraction` under `mask`."""
        return (self.compute_fractions(mask) > min_fraction).take(self.ids)


def _find_local_defects(
    thumbnail: Bytes, cells: CellStatistics, foliage_cells: Bools, samples: _LeafSamples
) -> dict[Status, Bools]:
    """Returns the unknown samples for each cause. `thumbnail` has one pixel for each sample."""
    green = cv2.extractChannel(thumbnail, 1)
    cell_colours = cv2.resize(thumbnail, foliage_cells.shape[::-1], interpolation=cv2.INTER_AREA)
    _, saturation, value = cv2.split(cv2.cvtColor(cell_colours, cv2.COLOR_BGR2HSV))
    is_dim = (value < min(MAX_DIM_LEVEL, int(value.max()) / 4)) & (saturation > _MAX_NEUTRAL_SATURATION)
    is_mulch = (saturation <= _MAX_NEUTRAL_SATURATION) & (value >= MULCH_LEVELS[0]) & (value <= MULCH_LEVELS[1])
    is_unsharp = (cells.sharpness.mean(axis=0) < MIN_CELL_SHARPNESS) & ~is_mulch
    is_dark = is_dim | (value < MIN_BRIGHTNESS / 2)
    is_paper = is_unsharp | (cells.detail < _MAX_PAPER_DETAIL)
    unlit, obstructed = (
        resize_mask(find_obstructed_cells(is_candidate, is_plain, foliage_cells, cell_colours), *samples.size)
        for is_candidate, is_plain in ((is_dark, is_dark), (is_unsharp, is_paper))
    )
    blurred_fractions = [samples.compute_fractions(sharpness < MIN_LEAF_SHARPNESS) for sharpness in cells.sharpness]
    return {
        Status.TOO_DARK: unlit | samples.select_leaves(green < MIN_BRIGHTNESS, 0.9),
        Status.GLARE: samples.select_leaves(green >= CLIPPED_LEVEL, MAX_CLIPPED_FRACTION),
        Status.FEATURELESS: obstructed & ~unlit,
        Status.BLURRED: (np.max(blurred_fractions, axis=0) > 1 - MIN_SHARP_LEAF_FRACTION).take(samples.ids),
    }


def check_image_quality(
    source: SourceImage, segmentation: Segmentation, zoom: float, leaf_length_range: tuple[int, int] | None
) -> ImageQuality | None:
    """Returns None if the whole frame could be judged. `zoom` is that of the pass that gave `segmentation`."""
    image = _resize_for_analysis(source, zoom)
    cells = compute_cell_statistics(cv2.extractChannel(image, 1))
    row_count, column_count = cells.detail.shape
    samples = _LeafSamples(segmentation, (_SAMPLES_PER_CELL * column_count, _SAMPLES_PER_CELL * row_count))
    thumbnail, is_foliage = resize_image(image, samples.size), samples.ids > 0
    foliage_cells = cv2.resize(is_foliage * np.uint8(255), (column_count, row_count), interpolation=cv2.INTER_AREA) > 0

    required_length = (leaf_length_range or DEFAULT_LEAF_LENGTH_PIXELS)[0] / source.max_scale
    min_length = MIN_LENGTH_FRACTION * required_length
    leaf_length = segmentation.areas.compute_length_quantile(0.5)
    resolution_advice = format_resolution_advice(leaf_length, required_length)
    scaled_length = leaf_length * image.shape[1] / source.width
    if defect := find_frame_defect(source.bgr, thumbnail, is_foliage, cells, foliage_cells, scaled_length):
        return _create_rejection(segmentation, defect, _ADVICE[defect])
    if is_resolution_too_low(segmentation, min_length):
        return _create_rejection(segmentation, Status.LOW_RESOLUTION, resolution_advice)

    masks = _find_local_defects(thumbnail, cells, foliage_cells, samples)
    masks[Status.LOW_RESOLUTION] = find_short_leaves(segmentation, samples.ids, min_length)
    unknown_mask = np.logical_or.reduce(list(masks.values()))
    if not unknown_mask.any():
        return None
    cause = max(masks, key=lambda status: np.count_nonzero(masks[status]))
    advice = _ADVICE.get(cause, resolution_advice)
    unknown_leaves = samples.compute_fractions(unknown_mask) > 0.5
    unknown_mask |= unknown_leaves.take(samples.ids)
    if unknown_mask.mean() > MAX_UNKNOWN_FRACTION:
        return _create_rejection(segmentation, cause, advice)
    detail = f"{math.ceil(100 * unknown_mask.mean())}% of the image is unknown, {cause.words}: {advice}"
    return ImageQuality(cause, detail, False, unknown_mask, unknown_leaves)

"""Computes severities and grades from a segmentation and a profile."""

from typing import Literal

import numpy as np

from crop_severity_ros.arrays import Integers
from crop_severity_ros.grading.grades import FrameGrades, ImageQuality, LeafGrade, ModelName, Status
from crop_severity_ros.grading.profile import Profile
from crop_severity_ros.grading.segmentation import Segmentation

Subject = Literal["all", "largest", "centre"]
MIN_LEAF_AREA_FRACTION = 0.0005
MIN_LEAF_MODEL_PIXELS = 55
"""An instance below both this area and MIN_LEAF_AREA_FRACTION of the frame is not a leaf."""
MAX_STRAY_MODEL_PIXELS = 3
"""A leaf with at most this lesion area has no lesion."""


def create_ungraded_result(
    segmentation: Segmentation, profile: Profile, model: ModelName, status: Status, quality: ImageQuality | None = None
) -> FrameGrades:
    return FrameGrades(status, (), profile, model, segmentation, np.zeros(0, np.intp), quality)


def _select_central_leaf(segmentation: Segmentation, ids: Integers) -> Integers:
    row_count, column_count = segmentation.leaf_ids.shape
    ys, xs = np.isin(segmentation.leaf_ids, ids).nonzero()
    x_offsets = ((xs + 0.5) / column_count - 0.5) * segmentation.width
    y_offsets = ((ys + 0.5) / row_count - 0.5) * segmentation.height
    nearest_index = np.hypot(x_offsets, y_offsets).argmin()
    return np.array([segmentation.leaf_ids[ys[nearest_index], xs[nearest_index]]], np.intp)


def grade_segmentation(
    segmentation: Segmentation,
    profile: Profile,
    model: ModelName,
    subject: Subject = "all",
    quality: ImageQuality | None = None,
) -> FrameGrades:
    """A leaf that `quality` marks as unknown is reported only if its grade is above 0."""
    if quality and quality.is_rejected:
        return create_ungraded_result(segmentation, profile, model, quality.cause, quality)
    areas, frame_size = segmentation.areas, (segmentation.width, segmentation.height)
    model_pixel_areas = segmentation.get_model_pixel_areas()
    min_areas = np.minimum(MIN_LEAF_AREA_FRACTION * np.prod(frame_size), MIN_LEAF_MODEL_PIXELS * model_pixel_areas)
    ids = np.argsort(-areas.leaf_pixels, kind="stable")
    ids = ids[areas.leaf_pixels[ids] >= min_areas[ids]]
    if not ids.size:
        return create_ungraded_result(segmentation, profile, model, Status.NO_LEAVES, quality)
    if subject != "all":
        ids = ids[:1] if subject == "largest" else _select_central_leaf(segmentation, ids)

    raw_severities = areas.lesion_pixels / areas.leaf_pixels.clip(1)
    has_lesion = areas.lesion_pixels > MAX_STRAY_MODEL_PIXELS * model_pixel_areas.clip(1)
    has_lesion &= raw_severities >= float(profile.ignore_below_percent / 100)
    severities = raw_severities * has_lesion
    grades = profile.get_grades(severities)
    if quality:
        ids = ids[(grades[ids] > 0) | ~quality.unknown_leaves[ids]]
        if not ids.size:
            status = quality.cause if quality.is_significant else Status.NO_LEAVES
            return create_ungraded_result(segmentation, profile, model, status, quality)

    top_left, bottom_right = areas.corners[ids, :2], areas.corners[ids, 2:]
    leaves = map(
        LeafGrade,
        range(1, len(ids) + 1),
        map(tuple, np.concatenate([top_left, bottom_right - top_left], 1).tolist()),
        areas.leaf_pixels[ids].tolist(),
        (areas.lesion_pixels * has_lesion)[ids].tolist(),
        (areas.lesion_count * has_lesion)[ids].tolist(),
        severities[ids].tolist(),
        grades[ids].tolist(),
        segmentation.confidence[ids].tolist(),
        ((top_left == 0) | (bottom_right == frame_size)).any(axis=1).tolist(),
    )
    return FrameGrades(Status.GRADED, tuple(leaves), profile, model, segmentation, ids, quality)

"""Tests the postprocessing, with a stub backend."""

import cv2
import numpy as np
import pytest

from crop_severity_ros.grading.grades import ModelName
from crop_severity_ros.grading.profile import load_profile
from crop_severity_ros.grading.severity import grade_segmentation
from crop_severity_ros.perception.segmenters.yolo import YoloSegmenter

PROFILE, SIDE = load_profile("strawberry_angular_leaf_spot"), 128
GREEN, BROWN, BLUE = (50, 180, 120), (15, 150, 160), (120, 200, 200)


class FixedBoxBackend:
    """Returns `detections`: left, top, right, bottom, confidence and class."""

    description = "fixed"

    def __init__(self, detections):
        self.candidates = np.array([[*detection, 1] for detection in detections], np.float32).reshape(-1, 7)

    def run(self, bgr, size):
        return bgr, self.candidates, np.ones((1, size[1] // 4, size[0] // 4), np.float32)


def grade_detections(detections, roles, hsv=None):
    bgr = cv2.cvtColor(np.full((SIDE, SIDE, 3), GREEN, np.uint8) if hsv is None else hsv, cv2.COLOR_HSV2BGR)
    segmentation = YoloSegmenter(ModelName("fixed", ""), FixedBoxBackend(detections), SIDE, roles, PROFILE.hsv).segment(
        bgr
    )
    return grade_segmentation(segmentation, PROFILE, ModelName("fixed", "")).leaves


def test_colours_are_searched_only_in_diseased_leaves_and_other_colours_lower_confidence():
    hsv = np.full((SIDE, SIDE, 3), GREEN, np.uint8)
    hsv[:20], hsv[90:] = BROWN, BLUE
    diseased, healthy = grade_detections(
        [(0, 0, 60, 100, 0.8, 1), (70, 0, 120, 100, 0.9, 0)], ("leaf", "diseased-leaf"), hsv
    )
    assert (diseased.severity, diseased.grade, diseased.confidence) == pytest.approx((0.2, 2, 0.8 * 0.9))
    assert (healthy.severity, healthy.grade, healthy.confidence) == pytest.approx((0, 0, 0.9))


def test_a_lesion_counts_in_the_leaf_that_it_touches_and_nowhere_if_it_touches_none():
    detections = [(0, 0, 40, 40, 0.9, 0), (40, 0, 50, 40, 0.5, 1), (10, 10, 20, 20, 0.5, 1), (90, 90, 120, 120, 0.9, 1)]
    (leaf,) = grade_detections(detections, ("leaf", "lesion"))
    assert (leaf.leaf_pixels, leaf.lesion_pixels, leaf.lesion_count) == (2000, 500, 2)


def test_a_leaf_found_in_both_classes_is_one_leaf_and_is_searched():
    hsv = np.full((SIDE, SIDE, 3), GREEN, np.uint8)
    hsv[:15] = BROWN
    (leaf,) = grade_detections([(0, 0, 60, 60, 0.9, 0), (0, 0, 70, 70, 0.4, 1)], ("leaf", "diseased-leaf"), hsv)
    assert leaf.severity == 0.25


def test_nothing_found_is_no_leaf():
    assert not grade_detections([], ("leaf", "lesion"))

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crop_severity_ros.grading.grades import ImageQuality, ModelName, Status
from crop_severity_ros.grading.grid import UNKNOWN_GRADE
from crop_severity_ros.grading.profile import load_profile
from crop_severity_ros.grading.segmentation import Segmentation
from crop_severity_ros.grading.severity import grade_segmentation

GENERAL, STRAWBERRY = load_profile("general"), load_profile("strawberry_angular_leaf_spot")


def grade_maps(ids, lesion, size=None, profile=GENERAL, subject="all", quality=None):
    segmentation = Segmentation(ids, lesion, np.ones(int(ids.max()) + 1), *(size or ids.shape[::-1]))
    return grade_segmentation(segmentation, profile, ModelName("drawn", ""), subject, quality)


def create_empty_maps():
    return np.zeros((200, 300), np.uint16), np.zeros((200, 300), bool)


def create_two_leaves():
    ids, lesion = create_empty_maps()
    ids[:100, :100], ids[80:130, 130:170] = 7, 3
    lesion[90:100, 140:150] = lesion[110:120, 140:160] = True
    return ids, lesion


def test_severity_is_lesion_over_leaf_for_each_leaf_and_pooled():
    grades = grade_maps(*create_two_leaves())
    large, small = grades.leaves
    assert (large.id, large.severity, large.grade, large.cut) == (1, 0, 0, True)
    assert (small.id, small.severity, small.grade, small.cut) == (2, 0.15, 4, False)
    assert (small.box, small.lesion_count) == ((130, 80, 40, 50), 2)
    assert (grades.severity, grades.grade) == (300 / 12_000, 2)


@pytest.mark.parametrize(("subject", "pixels"), [("largest", 10_000), ("centre", 2000)])
def test_a_subject_is_one_leaf(subject, pixels):
    grades = grade_maps(*create_two_leaves(), subject=subject)
    assert [leaf.leaf_pixels for leaf in grades.leaves] == [pixels] == [np.count_nonzero(grades.mask)]


def test_an_instance_below_the_minimum_area_is_not_a_healthy_leaf():
    ids, lesion = create_empty_maps()
    ids[:5, :5] = 1
    grades = grade_maps(ids, lesion)
    assert (grades.status, grades.grade, grades.leaves) == (Status.NO_LEAVES, None, ())
    assert math.isnan(grades.severity)
    assert not grades.mask.any()


@pytest.mark.parametrize("size", [(300, 200), (3000, 2000)])
def test_a_stray_pixel_leaves_a_small_strawberry_leaf_healthy(size):
    ids, lesion = create_empty_maps()
    ids[:10, :10], lesion[5, 5] = 1, True
    grades = grade_maps(ids, lesion, size, STRAWBERRY)
    assert (grades.grade, grades.leaves[0].lesion_count, grades.mask.max()) == (0, 0, 1)


def test_the_minimum_leaf_area_is_in_model_pixels_in_a_large_frame():
    ids = np.zeros((2160, 3840), np.uint16)
    ids[:40, :60], ids[100:105, :5] = 1, 2
    assert [leaf.leaf_pixels for leaf in grade_maps(ids, np.zeros(ids.shape, bool)).leaves] == [2400]


def test_stray_pixels_are_counted_at_the_scale_of_each_leaf():
    ids, lesion = create_empty_maps()
    ids[:50, :50], ids[100:150, :50], lesion[:120:100, :20] = 1, 2, True
    segmentation = Segmentation(ids, lesion, np.ones(3), 300, 200, model_pixel_areas=np.array([1, 1, 9]))
    grades = grade_segmentation(segmentation, GENERAL, ModelName("drawn", ""))
    assert [leaf.lesion_pixels for leaf in grades.leaves] == [20, 0]


def test_an_unknown_leaf_is_never_healthy_but_its_lesions_count():
    quality = ImageQuality(Status.BLURRED, "blurred", False, np.ones((1, 1), bool), np.ones(8, bool))
    ids, lesion = create_two_leaves()
    grades = grade_maps(ids, lesion, quality=quality)
    assert [leaf.grade for leaf in grades.leaves] == [4]
    assert set(grades.grid.grade.ravel()) == {UNKNOWN_GRADE, 4}
    assert grade_maps(ids, np.zeros_like(lesion), quality=quality).status == Status.BLURRED


def test_a_hole_is_not_leaf_and_a_lesion_off_the_leaf_does_not_count():
    ids, lesion = create_empty_maps()
    ids[:100, :100] = 1
    ids[25:75, 25:75] = 0
    lesion[:50, :50] = True
    assert grade_maps(ids, lesion).severity == (2500 - 625) / 7500


def test_a_grid_cell_has_the_severity_of_its_whole_leaf():
    grid = grade_maps(*create_two_leaves()).grid
    assert grid.grade.shape == (43, 64)
    healthy_part, soil = (27, 32), (40, 60)
    assert (grid.canopy[healthy_part], grid.lesion[healthy_part], grid.grade[healthy_part]) == (1, 0, 4)
    assert grid.severity[healthy_part] == pytest.approx(0.15)
    assert (grid.canopy[soil], grid.grade[soil]) == (0, -1)
    assert np.isnan(grid.severity[soil])


@given(st.integers(0, 10**6), st.integers(16, 400), st.integers(16, 400))
def test_the_counts_are_those_of_the_full_size_masks(seed, width, height):
    random = np.random.default_rng(seed)
    ids = np.kron(random.integers(0, 6, (6, 8)), np.ones((8, 8))).astype(np.uint16)
    grades = grade_maps(ids, random.random(ids.shape) < 0.1, (width, height))
    assert grades.mask.shape == grades.leaf_ids.shape == (height, width)
    assert grades.leaf_pixels == np.count_nonzero(grades.mask)
    for leaf in grades.leaves:
        leaf_mask = grades.leaf_ids == leaf.id
        assert (leaf.leaf_pixels, leaf.lesion_pixels) == (leaf_mask.sum(), (grades.mask[leaf_mask] == 2).sum())
        assert leaf.box == cv2.boundingRect(leaf_mask.astype(np.uint8))

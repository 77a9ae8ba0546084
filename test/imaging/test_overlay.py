from itertools import combinations

import cv2
import numpy as np
import pytest

from crop_severity_ros.imaging.overlay import LESION_COLOUR, format_percent, get_grade_colours
from crop_severity_ros.perception import draw_overlay

# Machado, Oliveira and Fernandes 2009, on linear RGB.
VISION = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("vision", VISION)
def test_the_grades_colours_stay_apart(vision):
    linear = (np.array(get_grade_colours(5))[:, ::-1] / 255) ** 2.2
    seen = np.clip(linear @ np.transpose(VISION[vision]), 0, 1).astype(np.float32)
    lab = cv2.cvtColor(seen[None], cv2.COLOR_LRGB2Lab)[0]
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > 15


def test_outlines_lesions_and_the_legend_are_drawn(grader, picture):
    grades = grader.grade(picture)
    overlay = draw_overlay(picture, grades)
    scene, legend = overlay[30:-30], overlay[-15:]
    for grade, colour in enumerate(get_grade_colours(5)):
        assert (legend == colour).all(axis=2).any()
        assert (scene == colour).all(axis=2).any() == any(leaf.grade == grade for leaf in grades.leaves)
    tinted = (overlay == picture // 2 + np.array(LESION_COLOUR) // 2).all(axis=2)
    assert tinted[grades.mask == 2].mean() > 0.4


@pytest.mark.parametrize(("severity", "text"), [(0, "0.0%"), (0.00099, "0.09%"), (0.04999, "4.9%"), (0.29, "29.0%")])
def test_a_percentage_is_never_rounded_up_to_a_limit(severity, text):
    assert format_percent(severity) == text

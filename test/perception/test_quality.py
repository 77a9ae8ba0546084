import cv2
import numpy as np
import pytest
from leaf_images import draw_ground, draw_leaf_grid, draw_spotted_leaf, paste_leaf

from crop_severity_ros.grading.grid import NO_GRADE, UNKNOWN_GRADE
from crop_severity_ros.imaging.overlay import UNKNOWN_COLOUR
from crop_severity_ros.perception import Status, draw_overlay
from crop_severity_ros.perception.photos import read_photo

WIDTH, HEIGHT, LEAF_LENGTH = 640, 480, 100


@pytest.fixture(scope="module")
def frame():
    """5 x 3 leaves on soil. The top right one has lesions."""
    return draw_leaf_grid(draw_ground(WIDTH, HEIGHT), LEAF_LENGTH, spotted_index=4)[0]


def add_noise(bgr, sigma=2):
    return cv2.add(bgr, np.random.default_rng(0).normal(0, sigma, bgr.shape), dtype=cv2.CV_8U)


def blur(bgr, sigma=6):
    return cv2.GaussianBlur(bgr, (0, 0), sigma)


def add_timestamp(bgr):
    return cv2.putText(bgr, "2026-05-01 12:30:11", (10, 50), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255, 255, 255), 2)


def transform_colours(bgr, matrix):
    return cv2.transform(bgr, np.array(matrix, float))


def generate_random_bytes(shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def replace_left_half(bgr, replacement):
    return np.hstack([replacement[:, : WIDTH // 2], bgr[:, WIDTH // 2 :]])


INFRARED_LEAKAGE = [[0.55, 0.55, 0], [0, 0.85, 0], [0, 0.6, 0.55]]
FRAME_DEFECTS = {
    "defocus": (blur, Status.BLURRED),
    "defocus and noise": (lambda bgr: add_noise(blur(bgr), 8), Status.BLURRED),
    "defocus and a timestamp": (lambda bgr: add_timestamp(blur(bgr)), Status.BLURRED),
    "vertical motion": (lambda bgr: cv2.blur(bgr, (1, 41)), Status.BLURRED),
    "horizontal motion": (lambda bgr: cv2.blur(bgr, (41, 1)), Status.BLURRED),
    "diagonal motion": (lambda bgr: add_noise(cv2.filter2D(bgr, -1, np.eye(29) / 29)), Status.BLURRED),
    "underexposure": (lambda bgr: add_noise(bgr // 16), Status.TOO_DARK),
    "overexposure": (lambda bgr: cv2.convertScaleAbs(bgr, alpha=5), Status.GLARE),
    "white frame": (lambda bgr: np.full_like(bgr, 255), Status.GLARE),
    "mist": (lambda bgr: cv2.convertScaleAbs(bgr, alpha=0.3, beta=150), Status.HAZY),
    "capped lens with noise": (lambda bgr: add_noise(np.full_like(bgr, 30), 12), Status.FEATURELESS),
    "flat green": (lambda bgr: np.full_like(bgr, (0, 135, 0)), Status.FEATURELESS),
    "grey as RGB": (lambda bgr: bgr[..., [1, 1, 1]], Status.MONOCHROME),
    "no infrared filter": (lambda bgr: transform_colours(bgr, INFRARED_LEAKAGE), Status.COLOUR_CAST),
    "grow lights": (lambda bgr: transform_colours(bgr, np.diag([1.4, 0.4, 1.4])), Status.COLOUR_CAST),
    "random bytes": (lambda bgr: generate_random_bytes(bgr.shape), Status.CORRUPTED),
    "partial frame": (lambda bgr: np.vstack([bgr[:380], generate_random_bytes((100, WIDTH, 3))]), Status.CORRUPTED),
    "wrong stride": (lambda bgr: np.resize(bgr, (HEIGHT, WIDTH + 40, 3))[:, :WIDTH], Status.CORRUPTED),
    "an eighth of the size": (
        lambda bgr: cv2.resize(bgr, (80, 60), interpolation=cv2.INTER_AREA),
        Status.LOW_RESOLUTION,
    ),
}
LOCAL_DEFECTS = {
    "mud": lambda bgr: cv2.addWeighted(blur(bgr, 15), 0.3, np.full_like(bgr, (50, 75, 105)), 0.7, 0),
    "smear": lambda bgr: blur(bgr, 10),
    "failed lamp": lambda bgr: bgr // 12,
}


@pytest.mark.parametrize("defect", FRAME_DEFECTS)
def test_a_defective_frame_is_rejected_with_its_cause(grader, frame, defect):
    apply_defect, expected_status = FRAME_DEFECTS[defect]
    grades = grader.grade(apply_defect(frame))
    assert (grades.status, grades.grade, grades.leaves) == (expected_status, None, ())
    assert grades.detail.startswith(f"{expected_status.words}: ")
    assert not grades.mask.any()
    assert (grades.grid.grade == UNKNOWN_GRADE).all()


@pytest.mark.parametrize("defect", LOCAL_DEFECTS)
def test_a_defective_half_is_unknown_and_the_other_half_is_graded(grader, frame, defect):
    image = add_noise(replace_left_half(frame, LOCAL_DEFECTS[defect](frame)))
    grades = grader.grade(image)
    left_cells, right_cells = grades.grid.grade[:, :26], grades.grid.grade[:, 38:]
    assert (left_cells == UNKNOWN_GRADE).mean() > 0.95
    assert UNKNOWN_GRADE not in right_cells
    assert right_cells.max() > 0
    assert not (grades.mask[:, :230] > 0).any()
    assert "of the image is unknown" in grades.detail
    is_hatched = (draw_overlay(image, grades) == UNKNOWN_COLOUR).all(axis=2)[40:-40]
    assert is_hatched[:, :260].mean() > 0.05
    assert is_hatched[:, 380:].mean() < 0.001


def test_a_failed_lamp_over_black_mulch_is_unknown_and_the_lit_mulch_is_not(grader):
    image, _ = draw_leaf_grid(draw_ground(WIDTH, HEIGHT)[..., [1, 1, 1]] // 4 + 12, LEAF_LENGTH)
    cell_grades = grader.grade(add_noise(replace_left_half(image, image // 16))).grid.grade
    assert (cell_grades[:, :26] == UNKNOWN_GRADE).all()
    assert UNKNOWN_GRADE not in cell_grades[:, 38:]


def test_leaves_that_are_too_short_give_the_required_resolution(grader):
    grades = grader.grade(draw_leaf_grid(draw_ground(WIDTH, HEIGHT), 30)[0])
    assert grades.status == Status.LOW_RESOLUTION
    assert f"at least {grader.leaf_length_range[0]} pixels long, but are about " in grades.detail


@pytest.mark.parametrize("ground", ["soil", "mulch"])
def test_bare_ground_is_known_to_have_no_leaves(grader, ground):
    soil = draw_ground(WIDTH, HEIGHT)
    grades = grader.grade(add_noise(soil if ground == "soil" else soil[..., [1, 1, 1]] // 4 + 12))
    assert grades.status == Status.NO_LEAVES
    assert (grades.grid.grade == NO_GRADE).all()


@pytest.mark.parametrize("colour", [(255, 255, 255), (8, 8, 8), (230, 190, 140), (200, 90, 220)])
def test_a_plain_background_is_not_unknown(grader, colour):
    background = np.full((HEIGHT, WIDTH, 3), colour, np.uint8)
    canopy, _ = draw_leaf_grid(background, LEAF_LENGTH)
    paste_leaf(background, draw_spotted_leaf(1, 400), 120, 10)
    for grades in map(grader.grade, (canopy, background)):
        assert (grades.status, grades.detail) == (Status.GRADED, "")


def test_a_sharp_leaf_before_blurred_foliage_is_graded(grader, frame):
    image = blur(frame, 8)
    paste_leaf(image, draw_spotted_leaf(1, 300, spot_count=3), 170, 80)
    grades = grader.grade(image)
    assert grades.status == Status.GRADED
    assert grades.leaves[0].severity > 0.02


def test_at_most_two_percent_of_real_photos_are_rejected(grader, data):
    paths = sorted(data.glob("*/val/images/**/*.jpg"))[::3]
    assert np.mean([not grader.grade(read_photo(path)).status.is_usable for path in paths]) <= 0.02


def test_a_grainy_leaf_on_a_grainy_background_is_not_taken_for_blur_and_noise(grader):
    image = np.full((288, 288, 3), 140, np.uint8)
    paste_leaf(image, draw_spotted_leaf(1, 250), 19, 20)
    grain = np.random.default_rng(0).normal(0, 22, (288, 288, 1))
    grain[-32:, -96:] /= 8  # A shadow shows that the grain is not the sensor's.
    assert grader.grade(np.clip(image + grain, 0, 255).astype(np.uint8)).status == Status.GRADED

import shutil
from itertools import pairwise

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from leaf_images import draw_ground, draw_leaf_grid, draw_spotted_leaf, paste_leaf

from crop_severity_ros.grading.segmentation import Segmentation
from crop_severity_ros.grading.severity import MIN_LEAF_MODEL_PIXELS
from crop_severity_ros.imaging.source import SourceImage
from crop_severity_ros.perception import Grader, InputError, Status
from crop_severity_ros.perception.input_size import STRIDE, compute_input_size
from crop_severity_ros.perception.model_directory import BUILT_IN, INPUT_PIXELS, open_model
from crop_severity_ros.perception.photos import decode_reduced
from crop_severity_ros.perception.scale_selection import segment_at_leaf_scale
from crop_severity_ros.perception.tiling import MAX_TILE_SIDE, MAX_UNTILED_PIXELS, TILE_OVERLAP, plan_tiles

FULL_HD, A4_PAGE = (1920, 1080), (2480, 3508)


class ThresholdSegmenter:
    """Treats each green component as a leaf, and records its input sizes."""

    input_pixels, leaf_length_range, min_source_side = INPUT_PIXELS, (60, 400), 928

    def __init__(self):
        self.input_sizes = []

    def segment(self, image, input_size=None):
        height, width = image.shape[:2]
        self.input_sizes.append(input_size or compute_input_size(width, height, self.input_pixels))
        is_leaf = cv2.resize(image, self.input_sizes[-1])[..., 1] > 127
        id_count, ids = cv2.connectedComponents(is_leaf.view(np.uint8), ltype=cv2.CV_16U)
        return Segmentation(ids, np.zeros_like(is_leaf), np.ones(id_count), width, height)


def segment_discs(size, centres, diameter):
    image, segmenter = np.zeros((size[1], size[0], 3), np.uint8), ThresholdSegmenter()
    for centre in centres:
        cv2.circle(image, centre, diameter // 2, (0, 255, 0), cv2.FILLED)
    segmentation, _ = segment_at_leaf_scale(segmenter, SourceImage(image, size))
    return segmentation, segmenter.input_sizes


def create_grid(size, pitch):
    return [(x, y) for x in range(pitch, size[0] - pitch, pitch) for y in range(pitch, size[1] - pitch, pitch)]


@pytest.mark.parametrize("size", [(640, 480), FULL_HD, (8000, 6000)])
def test_a_close_up_takes_one_pass(size):
    _, input_sizes = segment_discs(size, [(size[0] // 2, size[1] // 2)], int(0.9 * size[1]))
    assert input_sizes == [compute_input_size(*size, INPUT_PIXELS)]


@pytest.mark.parametrize("centres", [create_grid(FULL_HD, 180), []], ids=["canopy", "bare ground"])
def test_a_full_hd_frame_takes_two_passes(centres):
    assert len(segment_discs(FULL_HD, centres, 150)[1]) == 2


@settings(max_examples=8)
@given(st.sampled_from([FULL_HD, (1080, 1920), (3840, 2160), (3001, 2003)]), st.integers(70, 220))
def test_each_leaf_of_a_canopy_is_found_once_in_range_with_bounded_inputs(size, diameter):
    centres = create_grid(size, int(1.3 * diameter))
    segmentation, input_sizes = segment_discs(size, centres, diameter)
    areas = segmentation.areas.leaf_pixels
    is_leaf = areas >= MIN_LEAF_MODEL_PIXELS * segmentation.get_model_pixel_areas()
    assert areas[is_leaf] == pytest.approx([np.pi * (diameter // 2) ** 2] * len(centres), rel=0.06)
    assert diameter / segmentation.get_model_pixel_areas().max() ** 0.5 >= 60
    assert max(width * height for width, height in input_sizes) <= max(MAX_UNTILED_PIXELS, MAX_TILE_SIDE**2)


@settings(max_examples=6)
@given(st.integers(1, 12), st.integers(150, 500))
def test_each_leaf_of_a_page_is_segmented_as_a_close_up(leaf_count, diameter):
    segmentation, _ = segment_discs(A4_PAGE, create_grid(A4_PAGE, 560)[:leaf_count], diameter)
    assert segmentation.areas.lengths[1:] == pytest.approx([diameter] * leaf_count, rel=0.03)
    assert (diameter / segmentation.get_model_pixel_areas()[1:] ** 0.5 > 250).all()


@given(st.integers(1, 400).map(lambda count: count * STRIDE))
def test_tile_cores_partition_an_axis_and_keep_their_context(length):
    tiles = plan_tiles(length)
    assert [index for _, core in tiles for index in range(length)[core]] == list(range(length))
    assert all(0 <= extent.start < extent.stop <= min(length, extent.start + MAX_TILE_SIDE) for extent, _ in tiles)
    assert all(left.stop - right.start >= TILE_OVERLAP for (left, _), (right, _) in pairwise(tiles))


def test_a_full_hd_canopy_gives_the_lesions_of_one_leaf_whatever_was_graded_before(grader):
    frame, centres = draw_leaf_grid(draw_ground(*FULL_HD), 150, spotted_index=12)
    grades = grader.grade(frame)
    x, y = centres[12]
    assert [leaf.id for leaf in grades.leaves if leaf.severity >= 0.01] == [grades.leaf_ids[y, x]]
    grader.grade(frame[:700, :900])
    assert np.array_equal(grader.grade(frame).mask, grades.mask)


@pytest.fixture(scope="module")
def photo_and_page():
    leaf = draw_spotted_leaf(1, 500, spot_count=4)
    photo = np.full((len(leaf[1]) + 20, 540, 3), 235, np.uint8)
    page = np.full((A4_PAGE[1], A4_PAGE[0], 3), 235, np.uint8)
    paste_leaf(photo, leaf, 20, 10)
    paste_leaf(page, leaf, 700, 1900)
    return photo, page


def test_a_leaf_has_the_same_severity_alone_and_on_a_page(grader, photo_and_page):
    alone, on_page = map(grader.grade, photo_and_page)
    assert (len(on_page.leaves), on_page.detail) == (1, "")
    assert alone.severity > 0.03
    assert on_page.severity == pytest.approx(alone.severity, abs=0.015)
    assert on_page.leaf_pixels == pytest.approx(alone.leaf_pixels, rel=0.03)


def test_a_reduced_jpeg_is_decoded_again_unless_the_caller_modified_it(grader):
    frame, centres = draw_leaf_grid(draw_ground(*FULL_HD), 75)
    bgr, size = decode_reduced(cv2.imencode(".jpg", frame)[1].tobytes(), grader.enough_side)
    assert bgr.shape == (540, 960, 3)
    assert len(grader.grade(bgr, size=size).leaves) == pytest.approx(len(centres), rel=0.1)
    bgr[:] = 0
    assert grader.grade(bgr, size=size).status == Status.TOO_DARK


def test_a_card_without_a_leaf_length_range_gets_the_default_and_a_reversed_range_is_an_error(tmp_path):
    directory = shutil.copytree(BUILT_IN / "default", tmp_path / "model")
    card = yaml.safe_load((directory / "card.yaml").read_text())
    card.pop("leaf_length_pixels", None)
    (directory / "card.yaml").write_text(yaml.safe_dump(card))
    assert Grader(model=directory, device="cpu").leaf_length_range == (60, 400)
    (directory / "card.yaml").write_text(yaml.safe_dump(card | {"leaf_length_pixels": [400, 60]}))
    with pytest.raises(InputError, match=r"leaf_length_pixels is \[400, 60\]"):
        open_model(directory)
